//! Email cleaning: removes quoted replies, signatures and greetings, and keeps the message body.

mod line;
mod prefix_set;
mod single_line;
#[rustfmt::skip]
mod phrases;
mod quoted_replies;
mod signature;

use std::ops::Range;

use self::line::MailLine;
use self::single_line::InlineRegions;
use super::config::CleaningConfig;
use crate::text::extracted_text::{MailRegion, RegionKind};
use crate::text::tokens::Tokens;

/// Removes the tokens of the regions that `cleaning` selects. `markup_regions` are the regions that
/// were identified from HTML elements.
#[inline]
pub fn strip_quotes_and_signatures(
    cleaning: CleaningConfig,
    text: &str,
    markup_regions: &[MailRegion],
    fields: &[Range<usize>],
    tokens: &mut Tokens,
) {
    let has_trigger = single_line::has_trigger(tokens);
    if has_trigger || !markup_regions.is_empty() || tokens.flags.may_have_lines {
        let mut dropped_spans = std::mem::take(&mut tokens.cleaning_state.dropped_spans);
        dropped_spans.clear();
        for field in fields {
            if !has_trigger
                && markup_regions.is_empty()
                && signature::is_all_prose(&text[field.clone()])
            {
                continue;
            }
            let inline_regions = if has_trigger {
                single_line::find_regions(text, field, tokens)
            } else {
                InlineRegions::default()
            };
            let lines = line::split_lines(
                text,
                field,
                markup_regions.iter().chain(inline_regions.iter()),
            );
            collect_dropped_spans(cleaning, lines, &mut dropped_spans);
        }
        remove_tokens(&dropped_spans, tokens);
        tokens.cleaning_state.dropped_spans = dropped_spans;
    }
}

fn collect_dropped_spans(
    cleaning: CleaningConfig,
    mut lines: Vec<MailLine>,
    dropped_spans: &mut Vec<Range<usize>>,
) {
    let has_message = |lines: &[MailLine]| {
        lines
            .iter()
            .any(|line| line.kind.is_none() && line.has_words())
    };
    quoted_replies::mark_quotes(&mut lines);
    // An email that consists only of a quote or a signature is kept unchanged.
    if !has_message(&lines) {
        return;
    }
    signature::mark_signatures(&mut lines);
    if has_message(&lines) {
        let is_dropped = |line: &&MailLine| match line.kind {
            Some(RegionKind::Quote) => cleaning.strips_quotes,
            Some(RegionKind::Signature) => cleaning.strips_signatures,
            None => false,
        };
        dropped_spans.extend(lines.iter().filter(is_dropped).map(MailLine::span));
    }
}

fn remove_tokens(dropped_spans: &[Range<usize>], tokens: &mut Tokens) {
    if dropped_spans.is_empty() {
        return;
    }
    let mut dropped_spans = dropped_spans.iter().peekable();
    tokens.list.retain(|token| {
        let start = token.source.start as usize;
        while dropped_spans.next_if(|span| span.end <= start).is_some() {}
        dropped_spans.peek().is_none_or(|span| start < span.start)
    });
    tokens.recount_punctuation();
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LINE_START_PATTERN: &str = "(Hi|Dear|Thanks|Regards,|Sent from my|Submitted by|Tel:|From:|Name:|Message:|This email is confidential and|Original message|On 3 May|Ann Lee,|Ann|The parcel|Спасибо|Анна Ли,|Посылка не пришла|the|12|>|--)";
    const LINE_BODY_PATTERN: &str = "( Ann| Lee| iPhone| manager| ann@example.com| excuse typos| wrote| has not arrived at the office so far, and nobody there knows why| 020 7946 0958)";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn prose_fast_path_skips_only_texts_without_dropped_spans(
            text in proptest::string::string_regex(&format!("({LINE_START_PATTERN}{LINE_BODY_PATTERN}{{0,4}}[.:,?]?\n\n?){{2,3}}")).unwrap()
        ) {
            let mut dropped_spans = Vec::new();
            collect_dropped_spans(CleaningConfig::ALL, line::split_lines(&text, &(0..text.len()), [].iter()), &mut dropped_spans);
            prop_assert!(dropped_spans.is_empty() || !signature::is_all_prose(&text));
        }
    }
}
