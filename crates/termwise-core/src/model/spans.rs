//! Conversion of span offsets between units.

use super::{Offsets, Term};

/// Converts the byte offsets in the spans of `terms` to `unit`, in one pass over `text`.
pub(super) fn convert_spans(text: &str, unit: Offsets, terms: &mut [Term]) {
    if unit == Offsets::Bytes || text.is_ascii() {
        return;
    }
    let mut offsets: Vec<_> = terms
        .iter_mut()
        .flat_map(|term| term.spans.as_flattened_mut())
        .collect();
    offsets.sort_unstable();
    let (mut byte_offset, mut unit_offset) = (0, 0);
    for offset in offsets {
        let segment = &text[byte_offset..*offset];
        unit_offset += if unit == Offsets::Utf16 {
            segment.encode_utf16().count()
        } else {
            segment.chars().count()
        };
        byte_offset = std::mem::replace(offset, unit_offset);
    }
}
