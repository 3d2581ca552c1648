//! Tests of `termwise predict` with output to a pseudo-terminal.
#![cfg(unix)]

use std::io::Read;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::support::*;

#[test]
fn terms_are_highlighted_and_escape_sequences_are_sanitized() {
    let pty_master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&pty_master)
        .and_then(|()| unlockpt(&pty_master))
        .unwrap();
    let terminal_path = ptsname(&pty_master, Vec::new())
        .unwrap()
        .into_string()
        .unwrap();
    let terminal = std::fs::File::options()
        .write(true)
        .open(terminal_path)
        .unwrap();
    let directory = TestDirectory::new();
    let mut command = directory.build_command("predict -m weights.json");
    command
        .arg("é\x1b[2J Mother Nigeria")
        .env("TERM", "xterm")
        .stdout(terminal);
    assert!(command.status().unwrap().success());

    let mut pty_master = std::fs::File::from(pty_master);
    let mut output = Vec::new();
    while !output.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        pty_master.read_exact(&mut byte).unwrap();
        output.extend(byte);
    }
    let (negative_highlight, positive_highlight) = (
        "\x1b[31m\x1b[4mMother\x1b[0m",
        "\x1b[32m\x1b[4mNigeria\x1b[0m",
    );
    assert_contains(
        &String::from_utf8(output).unwrap(),
        &[
            "é\u{fffd}[2J",
            negative_highlight,
            positive_highlight,
            "spam 89.1%",
            "+3.00",
        ],
    );
}
