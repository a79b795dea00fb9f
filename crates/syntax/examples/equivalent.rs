//! Compares files in pairs: `cargo run --example equivalent OLD NEW [OLD NEW]…` prints `true` or `false` for each.
//! The name of OLD gives the language.

use std::io::{self, Write};
use std::{env, fs};

fn main() -> io::Result<()> {
    let paths: Vec<String> = env::args().skip(1).collect();
    let (pairs, []) = paths.as_chunks() else { return Err(io::Error::other("give the files in pairs: OLD NEW")) };
    for [old, new] in pairs {
        writeln!(io::stdout(), "{}", swarm_syntax::equivalent(old, &fs::read(old)?, &fs::read(new)?))?;
    }
    Ok(())
}
