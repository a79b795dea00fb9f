use swarm_ops::Rendered;

use crate::context::Context;
use crate::paint;
use crate::setup::doctor::{self, Diagnosis};
use crate::setup::probe::{self, Probed};

/// Check the token, the configuration, labels, workflows, branch rules and agents
///
/// Each problem comes with its fix, and makes it exit 1; a warning does not. It changes nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  swarm doctor\n  swarm doctor --probe")]
pub struct Args {
    /// Test GitHub itself instead, on scratch refs that are deleted afterwards; the report holds nothing private
    #[arg(long)]
    probe: bool,
}

impl Args {
    pub async fn run(self, context: &Context) -> Rendered {
        if self.probe {
            return paint::show(context, probe::probe(context).await, Probed::sheet);
        }
        paint::show(context, Ok(doctor::doctor(context).await), Diagnosis::sheet)
    }
}
