//! Splits the explanation of a record's joined text by field.

use super::spans::convert_spans;
use super::{PredictOptions, Term};
use crate::text::PackedRecord;

/// Divides each term's contribution equally among its occurrences, and groups the occurrences by
/// field. An n-gram that crosses a field boundary belongs to neither field, and counts in `rest`.
pub(super) fn split_terms_by_field(
    record: PackedRecord,
    terms: Vec<Term>,
    options: &PredictOptions,
) -> Vec<Term> {
    let (mut field_terms, text_terms): (Vec<_>, Vec<_>) =
        terms.into_iter().partition(|term| term.field.is_some());
    for (term, (_, value)) in field_terms.iter_mut().filter_map(|term| {
        let cell = record
            .categories()
            .find(|(name, _)| term.field.as_deref() == Some(name))?;
        Some((term, cell))
    }) {
        convert_spans(value, options.offsets, std::slice::from_mut(term));
    }
    for (name, field_range) in record.fields() {
        let restrict_to_field = |term: &Term| {
            let contained_spans = term
                .spans
                .iter()
                .filter(|[start, end]| field_range.start <= *start && *end <= field_range.end);
            let spans: Vec<_> = contained_spans
                .map(|span| span.map(|offset| offset - field_range.start))
                .collect();
            (!spans.is_empty()).then(|| Term {
                term: term.term.clone(),
                field: Some(name.to_owned()),
                contribution: term.contribution * spans.len() as f32 / term.spans.len() as f32,
                spans,
            })
        };
        let first_index = field_terms.len();
        field_terms.extend(text_terms.iter().filter_map(restrict_to_field));
        convert_spans(
            &record.text[field_range],
            options.offsets,
            &mut field_terms[first_index..],
        );
    }
    field_terms.sort_by(|a, b| b.contribution.abs().total_cmp(&a.contribution.abs()));
    field_terms.truncate(options.top_terms);
    field_terms
}
