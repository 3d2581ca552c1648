//! Collects warnings about parsing decisions that the user should verify.

use termwise_core::message::Message;

#[derive(Default)]
pub struct Warnings(pub Vec<Message>);

impl Warnings {
    pub fn push(&mut self, warning: impl Into<Message>) {
        self.0.push(warning.into());
    }

    pub fn to_strings(&self) -> Vec<String> {
        self.0.iter().map(Message::to_string).collect()
    }
}
