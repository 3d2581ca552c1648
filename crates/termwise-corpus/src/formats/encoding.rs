//! Character decoding. A byte order mark determines the encoding; without one, chardetng does.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding, UTF_8};

use crate::table::Table;

pub const BYTE_ORDER_MARK: char = '\u{feff}';
/// Ctrl-Z, which some DOS and Windows programs append to a file.
pub const DOS_EOF_MARKER: char = '\u{1a}';

/// The number of bytes that detection examines, from the first non-ASCII byte. The detector
/// processes only 45 MB per second.
pub const MAX_DETECTION_BYTES: usize = 256 << 10;

/// Decodes a complete file whose encoding does not need to be reported.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    TextDecoder::new(bytes).decode_slice(bytes, true)
}

/// Detects the encoding of one file and decodes the file, either as one slice or in chunks.
pub struct TextDecoder {
    /// `None` while the input has been ASCII, which does not distinguish the encodings.
    decoder: Option<Decoder>,
    has_byte_order_mark: bool,
    had_errors: bool,
}

impl TextDecoder {
    /// Creates a decoder for the file that starts with `head`.
    pub fn new(head: &[u8]) -> Self {
        let decoder = Encoding::for_bom(head).map(|(encoding, _)| encoding.new_decoder());
        Self {
            has_byte_order_mark: decoder.is_some(),
            decoder,
            had_errors: false,
        }
    }

    fn encoding(&self) -> &'static Encoding {
        self.decoder.as_ref().map_or(UTF_8, Decoder::encoding)
    }

    /// Returns whether [`Self::detect_encoding`] must run before `bytes` are decoded.
    pub fn needs_detection(&self, bytes: &[u8]) -> bool {
        self.decoder.is_none() && !bytes.is_ascii()
    }

    /// Selects the encoding from `bytes`. `is_eof` states whether they end the file.
    pub fn detect_encoding(&mut self, bytes: &[u8], is_eof: bool) {
        let end = bytes
            .len()
            .min(Encoding::ascii_valid_up_to(bytes) + MAX_DETECTION_BYTES);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[..end], is_eof && end == bytes.len());
        let encoding = detector.guess(None, Utf8Detection::Allow);
        self.decoder = Some(encoding.new_decoder_without_bom_handling());
    }

    /// Decodes `bytes`, which start the file. Valid UTF-8 is borrowed, not copied.
    pub fn decode_slice<'b>(&mut self, bytes: &'b [u8], is_eof: bool) -> Cow<'b, str> {
        if self.needs_detection(bytes) {
            self.detect_encoding(bytes, is_eof);
        }
        let (text, had_errors) = self.encoding().decode_with_bom_removal(bytes);
        self.had_errors |= had_errors;
        text
    }

    /// Decodes the next chunk of the file and appends it to `text`.
    pub fn decode_chunk(&mut self, bytes: &[u8], is_eof: bool, text: &mut String) {
        let mut ascii_decoder = UTF_8.new_decoder_without_bom_handling();
        let decoder = self.decoder.as_mut().unwrap_or(&mut ascii_decoder);
        let capacity = decoder.max_utf8_buffer_length(bytes.len());
        text.reserve(capacity.expect("the decoded size of a chunk fits in usize"));
        let (_, _, had_errors) = decoder.decode_to_string(bytes, text, is_eof);
        self.had_errors |= had_errors;
    }

    /// Stores the encoding in `table`, with a warning if it was inferred or if bytes were invalid.
    pub fn record_encoding(&self, table: &mut Table) {
        let encoding_name = self.encoding().name();
        table.encoding = Some(encoding_name);
        table.has_byte_order_mark = self.has_byte_order_mark;
        if self.encoding() != UTF_8 && !self.has_byte_order_mark {
            table.warnings.push(format!(
                "The file is not valid UTF-8, and was read as {encoding_name}. If non-ASCII \
                 characters are decoded incorrectly, save the file as UTF-8."
            ));
        }
        if self.had_errors {
            table.warnings.push(format!(
                "Some bytes are not valid {encoding_name} and were read as \u{fffd}."
            ));
        }
    }
}
