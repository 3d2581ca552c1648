//! Label equality, shared by the corpus readers, option parsing, evaluation and the promotion gate.

use hashbrown::HashMap;
use icu_casemap::CaseMapper;
use icu_normalizer::ComposingNormalizer;

/// Returns the canonical form of `label`. Labels have the same canonical form if they differ only
/// in case, whitespace, Unicode normalization, a trailing `.0`, or a full stop or comma after the
/// final letter.
pub fn normalize_label(label: &str) -> String {
    let is_separator = |c: char| c.is_whitespace() || c == '\u{200b}' || c == '\u{feff}';
    let words: Vec<_> = strip_trailing_punctuation(strip_zero_fraction(label.trim()))
        .split(is_separator)
        .filter(|word| !word.is_empty())
        .collect();
    let joined_words = words.join(" ");
    // Turkish pairs `İ` with `i` and `I` with `ı`, whereas other languages pair `I` with `i`.
    let case_folded_label = CaseMapper::new()
        .fold_string(&joined_words)
        .replace("i\u{307}", "i")
        .replace('ı', "i");
    ComposingNormalizer::new_nfkc()
        .normalize(&case_folded_label)
        .into_owned()
}

fn strip_trailing_punctuation(label: &str) -> &str {
    let stripped_label = label.strip_suffix(['.', ',', '。']);
    stripped_label
        .filter(|stripped_label| stripped_label.ends_with(char::is_alphabetic))
        .unwrap_or(label)
}

/// Converts `1.0` to `1`. Other values, such as `007` and `1.000`, are returned unchanged.
#[inline]
pub fn strip_zero_fraction(cell: &str) -> &str {
    match cell.split_once(['.', ',']) {
        Some((integer_part, "0" | "00")) if integer_part.parse::<i64>().is_ok() => integer_part,
        _ => cell,
    }
}

/// Maps labels to their indices, by exact match and then by canonical form.
pub struct LabelIndex {
    /// Takes precedence, because a weight table may list both `a` and `A`.
    by_exact_label: HashMap<String, usize>,
    by_normalized_label: HashMap<String, usize>,
}

impl LabelIndex {
    /// Builds an index of `labels`.
    pub fn new<'l>(labels: impl IntoIterator<Item = &'l String> + Clone) -> Self {
        let enumerate_labels = || labels.clone().into_iter().cloned().zip(0..);
        Self {
            by_exact_label: enumerate_labels().collect(),
            by_normalized_label: enumerate_labels()
                .map(|(label, index)| (normalize_label(&label), index))
                .collect(),
        }
    }

    /// Returns the index of `label` in the indexed list.
    #[inline]
    pub fn find_index(&self, label: &str) -> Option<usize> {
        let exact_match = self.by_exact_label.get(label);
        exact_match
            .or_else(|| self.by_normalized_label.get(&normalize_label(label)))
            .copied()
    }
}
