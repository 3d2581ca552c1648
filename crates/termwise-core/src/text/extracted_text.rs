//! The result of stripping markup from a text, with a mapping back to the original offsets.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RegionKind {
    Quote,
    Signature,
}

/// A byte range of an email that is not part of the message body.
pub(super) struct MailRegion {
    pub span: Range<usize>,
    pub kind: RegionKind,
}

/// The visible text of an HTML document.
#[derive(Default)]
pub(super) struct ExtractedText {
    pub text: String,
    /// The quotes and signatures that the markup identifies.
    pub regions: Vec<MailRegion>,
    offset_mappings: Vec<OffsetMapping>,
}

/// Maps a segment of the extracted text to its range in the source.
struct OffsetMapping {
    start: usize,
    source: Range<usize>,
    /// Whether the segment is a copy of the source, rather than the replacement of a tag or an
    /// entity.
    is_verbatim: bool,
}

impl ExtractedText {
    #[inline]
    pub fn clear(&mut self) {
        self.text.clear();
        self.regions.clear();
        self.offset_mappings.clear();
    }

    /// Maps a byte range of the extracted text to the corresponding range of the source.
    #[inline]
    pub fn map_to_source(&self, range: Range<usize>) -> Range<usize> {
        if self.offset_mappings.is_empty() {
            return range;
        }
        let find_mapping = |offset: usize| {
            &self.offset_mappings[self
                .offset_mappings
                .partition_point(|mapping| mapping.start <= offset)
                - 1]
        };
        let (first_mapping, last_mapping) =
            (find_mapping(range.start), find_mapping(range.end - 1));
        let start = first_mapping.source.start
            + if first_mapping.is_verbatim {
                range.start - first_mapping.start
            } else {
                0
            };
        start..if last_mapping.is_verbatim {
            last_mapping.source.start + range.end - last_mapping.start
        } else {
            last_mapping.source.end
        }
    }

    /// Appends `text`, which is an exact copy of the range `source`.
    pub fn push_verbatim(&mut self, text: &str, source: Range<usize>) {
        self.push_segment(text, source, true);
    }

    /// Appends `text`, which replaces the tag or entity in the range `source`.
    pub fn push_replacement(&mut self, text: &str, source: Range<usize>) {
        self.push_segment(text, source, false);
    }

    fn push_segment(&mut self, output_text: &str, source: Range<usize>, is_verbatim: bool) {
        if !output_text.is_empty() {
            self.offset_mappings.push(OffsetMapping {
                start: self.text.len(),
                source,
                is_verbatim,
            });
            self.text.push_str(output_text);
        }
    }
}
