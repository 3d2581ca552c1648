//! Prior shift correction: adjusts scores when the labels' base rates in production differ from
//! the class priors in training.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::labels::LabelIndex;
use super::{Model, Task, math};

/// The base rates of a model's labels, with the resulting score adjustment.
#[derive(Clone)]
pub struct BaseRates {
    /// The base rate of each label.
    pub rates: Vec<f32>,
    /// The value added to each output's score.
    pub score_shifts: Arc<[f32]>,
}

impl Model {
    /// Computes the score adjustment for `requested_rates` by Bayes' rule: each label's odds are
    /// multiplied by the ratio of its base rate to its training prior. Classes that are not listed
    /// divide the remaining probability in proportion to their priors.
    #[doc(hidden)]
    pub fn compute_base_rates(
        &self,
        requested_rates: &BTreeMap<String, f64>,
    ) -> Result<BaseRates, String> {
        if self.task() == Task::Regression {
            return Err("a regression model has no labels".into());
        }
        let Some(baseline) = &self.header.drift_baseline else {
            return Err("this version does not store its class priors; retrain the model".into());
        };
        let priors = &baseline.priors;
        let rates_by_label = self.index_rates_by_label(requested_rates, priors.len())?;
        let scales = match self.task() {
            Task::Classification => RateScales::compute(&rates_by_label, priors)?,
            _ => RateScales {
                requested_rate_scale: 1.0,
                unlisted_prior_scale: 1.0,
            },
        };
        let rates: Vec<_> = rates_by_label
            .iter()
            .zip(priors)
            .map(|(rate, prior)| {
                rate.map_or(prior * scales.unlisted_prior_scale, |rate| {
                    rate * scales.requested_rate_scale
                })
            })
            .collect();
        let score_shifts = self.compute_score_shifts(&rates, priors).into();
        Ok(BaseRates {
            rates,
            score_shifts,
        })
    }

    /// Validates `requested_rates`, and returns the rate, if any, for each label index.
    fn index_rates_by_label(
        &self,
        requested_rates: &BTreeMap<String, f64>,
        label_count: usize,
    ) -> Result<Vec<Option<f32>>, String> {
        let label_index = LabelIndex::new(self.labels());
        let mut rates = vec![None; label_count];
        for (label, &rate) in requested_rates {
            let index = label_index
                .find_index(label)
                .ok_or_else(|| format!("the model has no label {label:?}"))?;
            if !(1e-7..=1.0 - 1e-7).contains(&rate) {
                return Err(format!(
                    "the rate of {label:?} is {rate}; expected a value from 1e-7 to 1 - 1e-7"
                ));
            }
            if rates[index].replace(rate as f32).is_some() {
                return Err(format!(
                    "label {label:?} has more than one rate; expected one"
                ));
            }
        }
        Ok(rates)
    }

    fn compute_score_shifts(&self, rates: &[f32], priors: &[f32]) -> Vec<f32> {
        let compute_log_ratio = |label: usize| (rates[label] / priors[label]).ln();
        match self.task() {
            _ if self.header.is_binary() => vec![compute_log_ratio(1) - compute_log_ratio(0)],
            Task::Classification => {
                let mut score_shifts: Vec<_> = (0..rates.len()).map(compute_log_ratio).collect();
                math::subtract_mean(&mut score_shifts);
                score_shifts
            }
            _ => rates
                .iter()
                .zip(priors)
                .map(|(&rate, &prior)| logit(rate) - logit(prior))
                .collect(),
        }
    }
}

/// The factors that make the base rates of mutually exclusive classes sum to 1.
struct RateScales {
    /// The factor for the requested rates.
    requested_rate_scale: f32,
    /// The factor for the priors of the classes without a requested rate.
    unlisted_prior_scale: f32,
}

impl RateScales {
    fn compute(rates: &[Option<f32>], priors: &[f32]) -> Result<Self, String> {
        let requested_total: f32 = rates.iter().flatten().sum();
        let unlisted_prior: f32 = rates
            .iter()
            .zip(priors)
            .filter(|(rate, _)| rate.is_none())
            .map(|(_, prior)| prior)
            .sum();
        let has_unlisted_classes = unlisted_prior > 0.0;
        match has_unlisted_classes {
            true if requested_total < 1.0 => Ok(Self {
                requested_rate_scale: 1.0,
                unlisted_prior_scale: (1.0 - requested_total) / unlisted_prior,
            }),
            true => Err(format!(
                "the rates sum to {requested_total:.3}; expected less than 1, \
                 because some labels are not listed"
            )),
            false if (requested_total - 1.0).abs() <= 0.02 => Ok(Self {
                requested_rate_scale: requested_total.recip(),
                unlisted_prior_scale: 0.0,
            }),
            false => Err(format!(
                "the rates sum to {requested_total:.3}; expected 1, because every label is listed"
            )),
        }
    }
}

fn logit(probability: f32) -> f32 {
    (probability / (1.0 - probability)).ln()
}
