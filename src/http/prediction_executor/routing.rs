//! Decides whether a step of a request runs on the reactor or on the CPU pool.

use crate::http::memory_budget::MAX_SMALL_REQUEST_BYTES;
use crate::json::JsonText;
use crate::service::ResolvedVersion;

/// The limit on texts × labels. This many scores take about as long as the text of a small body.
const MAX_REACTOR_SCORES: usize = 8192;
/// The fixed cost of a text, in labels. It applies even to an empty text.
const OVERHEAD_SCORES_PER_TEXT: usize = 16;
/// The limit on text bytes × patterns. A pattern can be 100 times slower than the rest of scoring.
const MAX_REACTOR_PATTERN_COST: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Thread {
    /// The Tokio worker that serves the connection.
    Reactor,
    CpuPool,
}

/// The quantities that determine how long scoring takes.
#[derive(Clone, Copy)]
pub(super) struct ScoringCost {
    text_count: usize,
    total_text_bytes: usize,
    label_count: usize,
    pattern_count: usize,
}

impl ScoringCost {
    #[inline]
    pub fn estimate(version: ResolvedVersion<'_>, texts: &[JsonText<'_>]) -> Self {
        Self {
            text_count: texts.len(),
            total_text_bytes: texts.iter().map(|text| text.0.len()).sum(),
            label_count: version.loaded_version.model.labels().len(),
            pattern_count: version.pattern_count(),
        }
    }
}

/// Selects the thread that parses a body. A request parsed on the pool is also scored there.
#[inline]
pub(super) fn select_parsing_thread(body_bytes: usize, requires_cpu_pool: bool) -> Thread {
    if requires_cpu_pool || body_bytes > MAX_SMALL_REQUEST_BYTES {
        Thread::CpuPool
    } else {
        Thread::Reactor
    }
}

/// Selects the thread that scores a request that was parsed on the reactor.
#[inline]
pub(super) fn select_scoring_thread(cost: ScoringCost) -> Thread {
    let score_count = cost.text_count * (cost.label_count + OVERHEAD_SCORES_PER_TEXT);
    let pattern_cost = cost.total_text_bytes * cost.pattern_count;
    if score_count > MAX_REACTOR_SCORES || pattern_cost > MAX_REACTOR_PATTERN_COST {
        Thread::CpuPool
    } else {
        Thread::Reactor
    }
}

/// Selects the thread that scores one text, which may come from a body of any size.
pub(super) fn select_single_text_thread(text_bytes: usize, pattern_count: usize) -> Thread {
    if text_bytes > MAX_SMALL_REQUEST_BYTES || text_bytes * pattern_count > MAX_REACTOR_PATTERN_COST
    {
        Thread::CpuPool
    } else {
        Thread::Reactor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHORT_TEXT_COST: ScoringCost = ScoringCost {
        text_count: 1,
        total_text_bytes: 100,
        label_count: 2,
        pattern_count: 0,
    };

    #[test]
    fn body_over_64_kilobytes_is_parsed_on_the_pool() {
        assert_eq!(select_parsing_thread(0, false), Thread::Reactor);
        assert_eq!(select_parsing_thread(65_536, false), Thread::Reactor);
        assert_eq!(select_parsing_thread(65_537, false), Thread::CpuPool);
    }

    #[test]
    fn protocol_that_requires_the_pool_is_parsed_there_at_any_size() {
        assert_eq!(select_parsing_thread(0, true), Thread::CpuPool);
    }

    #[test]
    fn score_count_over_the_limit_selects_the_pool() {
        let select_thread = |text_count, label_count| {
            select_scoring_thread(ScoringCost {
                text_count,
                label_count,
                ..SHORT_TEXT_COST
            })
        };
        assert_eq!(select_thread(1, 2), Thread::Reactor);
        assert_eq!(select_thread(256, 16), Thread::Reactor);
        assert_eq!(select_thread(257, 16), Thread::CpuPool);
        assert_eq!(select_thread(256, 17), Thread::CpuPool);
    }

    #[test]
    fn texts_have_a_fixed_cost_without_labels() {
        let select_thread = |text_count| {
            select_scoring_thread(ScoringCost {
                text_count,
                label_count: 0,
                ..SHORT_TEXT_COST
            })
        };
        assert_eq!(select_thread(512), Thread::Reactor);
        assert_eq!(select_thread(513), Thread::CpuPool);
    }

    #[test]
    fn text_length_affects_the_scoring_thread_only_with_patterns() {
        let select_thread = |total_text_bytes, pattern_count| {
            select_scoring_thread(ScoringCost {
                total_text_bytes,
                pattern_count,
                ..SHORT_TEXT_COST
            })
        };
        assert_eq!(select_thread(65_536, 0), Thread::Reactor);
        assert_eq!(select_thread(512, 2), Thread::Reactor);
        assert_eq!(select_thread(513, 2), Thread::CpuPool);
    }

    #[test]
    fn single_text_is_routed_by_length_and_pattern_cost() {
        assert_eq!(select_single_text_thread(65_536, 0), Thread::Reactor);
        assert_eq!(select_single_text_thread(65_537, 0), Thread::CpuPool);
        assert_eq!(select_single_text_thread(1024, 1), Thread::Reactor);
        assert_eq!(select_single_text_thread(1025, 1), Thread::CpuPool);
    }
}
