//! A raw TCP connection, for behaviour that an HTTP client does not allow: stalling, or ignoring an
//! early response.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use ureq::http::{HeaderMap, HeaderName};

use super::{ADMIN_TOKEN, Client, DEFAULT_TIMEOUT, Response};

pub struct RawConnection(BufReader<TcpStream>);

impl RawConnection {
    pub fn connect(server: &Client) -> Self {
        let stream = TcpStream::connect(&server.address).unwrap();
        stream.set_read_timeout(Some(DEFAULT_TIMEOUT)).unwrap();
        Self(BufReader::new(stream))
    }

    /// Connects and sends the headers of a POST request with the admin token, but no body.
    pub fn start_post(server: &Client, path: &str, content_length: usize) -> Self {
        let mut connection = Self::connect(server);
        connection.send_bytes(format!(
            "POST {path} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {ADMIN_TOKEN}\r\n\
             content-length: {content_length}\r\n\r\n"
        ));
        connection
    }

    /// Connects and completes one request, which proves that the server accepted the connection.
    pub fn connect_and_verify(server: &Client) -> Self {
        let mut connection = Self::connect(server);
        connection.send_bytes("GET /health HTTP/1.1\r\nhost: x\r\n\r\n");
        connection.read_response().expect_status(200);
        connection
    }

    #[track_caller]
    pub fn send_bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.try_send_bytes(bytes).unwrap();
    }

    pub fn shutdown_write(&self) {
        self.0
            .get_ref()
            .shutdown(std::net::Shutdown::Write)
            .unwrap();
    }

    pub fn try_send_bytes(&mut self, bytes: impl AsRef<[u8]>) -> std::io::Result<()> {
        self.0.get_mut().write_all(bytes.as_ref())
    }

    #[track_caller]
    pub fn read_response(&mut self) -> Response {
        let mut lines = (&mut self.0).lines().map(Result::unwrap);
        let status = lines.next().expect("the server should send a status line")[9..12]
            .parse()
            .unwrap();
        let mut headers = HeaderMap::new();
        for line in lines.take_while(|line| !line.is_empty()) {
            let (name, value) = line.split_once(": ").unwrap();
            headers.insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
        }
        let content_length = headers
            .get("content-length")
            .map(|value| value.to_str().unwrap());
        let mut body = vec![0; content_length.map_or(0, |value| value.parse().unwrap())];
        self.0.read_exact(&mut body).unwrap();
        Response {
            status,
            headers,
            body,
        }
    }

    /// Waits until the server closes the connection, and returns the unread bytes.
    #[track_caller]
    pub fn read_until_closed(mut self) -> Vec<u8> {
        let mut unread_bytes = Vec::new();
        self.0.read_to_end(&mut unread_bytes).unwrap();
        unread_bytes
    }
}
