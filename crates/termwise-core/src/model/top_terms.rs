//! Global explanations: the terms with the largest weights for and against each label.

use serde::{Deserialize, Serialize};

use super::{FIRST_WORD_ID, Model};

/// The terms with the largest weights for one label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct LabelTerms {
    /// The label; `null` for a regression model.
    pub label: Option<String>,
    /// The terms that raise the label's score, largest weight first.
    #[serde(rename = "for")]
    pub supporting: Vec<WeightedTerm>,
    /// The terms that lower the label's score, largest absolute weight first.
    #[serde(rename = "against")]
    pub opposing: Vec<WeightedTerm>,
}

/// A term and its weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct WeightedTerm {
    /// A word, an n-gram or a custom feature.
    pub term: String,
    /// The contribution of one occurrence to the score, before length normalization.
    pub weight: f32,
}

impl Model {
    /// Returns, for each label, the `count` supporting and the `count` opposing terms with the
    /// largest absolute weights.
    pub fn top_terms(&self, count: usize) -> Vec<LabelTerms> {
        let terms = &self.vocabulary.terms;
        let display_words = terms.build_display_words();
        let format_row_name = |row: usize| match row.checked_sub(terms.row_count()) {
            Some(feature_index) => self.header.get_feature_name(feature_index).to_owned(),
            None => terms.format_term(row as u32, &display_words),
        };
        let is_displayable = |row: usize| {
            (FIRST_WORD_ID as usize..terms.term_count()).contains(&row) || row >= terms.row_count()
        };
        let weights_by_output = self.weights.to_sparse(self.header.bias.len()).to_csc();
        let build_label_terms = |label: Option<&String>, output: usize, sign: f32| {
            let column = weights_by_output
                .outer_view(output)
                .expect("the weight matrix must have a column for each output");
            let [supporting_terms, opposing_terms] = [1.0, -1.0].map(|direction: f32| {
                let signed_weights = column.iter().map(|(row, weight)| (row, sign * weight));
                let mut ranked_weights: Vec<_> = signed_weights
                    .filter(|&(row, weight)| weight * direction > 0.0 && is_displayable(row))
                    .collect();
                let compare_by_magnitude = |a: &(usize, f32), b: &(usize, f32)| {
                    b.1.abs().total_cmp(&a.1.abs()).then(a.0.cmp(&b.0))
                };
                if count < ranked_weights.len() {
                    ranked_weights.select_nth_unstable_by(count, compare_by_magnitude);
                    ranked_weights.truncate(count);
                }
                ranked_weights.sort_unstable_by(compare_by_magnitude);
                ranked_weights
                    .into_iter()
                    .map(|(row, weight)| WeightedTerm {
                        term: format_row_name(row),
                        weight,
                    })
                    .collect()
            });
            LabelTerms {
                label: label.cloned(),
                supporting: supporting_terms,
                opposing: opposing_terms,
            }
        };
        match self.labels() {
            [] => vec![build_label_terms(None, 0, 1.0)],
            [negative, positive] if self.header.is_binary() => vec![
                build_label_terms(Some(negative), 0, -1.0),
                build_label_terms(Some(positive), 0, 1.0),
            ],
            labels => labels
                .iter()
                .enumerate()
                .map(|(output, label)| build_label_terms(Some(label), output, 1.0))
                .collect(),
        }
    }
}
