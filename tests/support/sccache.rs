//! An sccache server of one test's own.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::llvm::installed;
use super::scratch::Scratch;

/// A running server, which is stopped when this is dropped.
#[derive(Debug)]
pub struct Sccache {
    /// The full path of sccache.
    pub program: String,
    socket: PathBuf,
    server: Child,
}

impl Scratch {
    /// Starts a server with an empty cache, on a socket in this folder.
    pub fn sccache_server(&self) -> Sccache {
        let (program, socket) = (installed("profport-sccache/bin/sccache"), self.path("sccache.socket"));
        let mut command = self.command(&program);
        command.envs([("SCCACHE_START_SERVER", "1"), ("SCCACHE_NO_DAEMON", "1")]).stdout(Stdio::null());
        command.env("SCCACHE_SERVER_UDS", &socket).env("SCCACHE_DIR", self.path("sccache"));
        let mut server = command.spawn().expect("sccache, which .ci/run installs");
        while !socket.exists() {
            assert_eq!(server.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        Sccache { program, socket, server }
    }
}

impl Sccache {
    /// Has `command` use this server.
    pub fn serve<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("SCCACHE_SERVER_UDS", &self.socket)
    }
}

impl Drop for Sccache {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}
