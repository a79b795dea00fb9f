use clap::CommandFactory;
use clap_complete::Shell;
use serde::Serialize;
use swarm_ops::Report;

/// Print a completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(swarm completions bash)\n  \
                        swarm completions fish > ~/.config/fish/completions/swarm.fish\n  \
                        swarm completions powershell | Out-String | Invoke-Expression")]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(Serialize)]
pub struct Completions {
    script: String,
}

impl Args {
    pub fn run(self) -> Completions {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "swarm", &mut script);
        Completions { script: String::from_utf8_lossy(&script).into() }
    }
}

impl Report for Completions {
    fn text(&self) -> String {
        self.script.clone()
    }
}
