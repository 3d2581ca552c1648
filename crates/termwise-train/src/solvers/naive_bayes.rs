//! Multinomial naive Bayes, expressed as a linear model.
//!
//! `weight(term, class) = ln((total(term, class) + α) / (total(class) + α · term_count))`

use termwise_core::model::kernel::DenseMatrix;
use termwise_core::model::math;

use crate::TrainError;
use crate::targets::EncodedTargets;
use crate::vectorizer::{BatchedMatrix, SparseRow};

pub struct Parameters {
    pub weights: DenseMatrix<f32>,
    pub bias: Vec<f32>,
}

/// Fits the first `source_rows.len()` rows of `matrix`. `source_rows` has their corpus indices.
pub fn fit_parameters(
    matrix: &dyn BatchedMatrix,
    ground_truth: &EncodedTargets,
    source_rows: &[u32],
    smoothing: f32,
) -> Result<Parameters, TrainError> {
    let output_count = ground_truth.output_count();
    let mut weights = DenseMatrix::<f32>::zeros(matrix.column_count(), output_count);
    let mut column_totals = vec![0.0; matrix.column_count()];
    let mut overall_totals = ClassTotals::default();
    let mut output_totals = vec![ClassTotals::default(); output_count];
    let mut targets = vec![0.0; output_count];
    matrix.for_each_batch(0..source_rows.len(), &mut |matrix, rows| {
        for (row, &source_row) in rows.clone().zip(&source_rows[rows]) {
            let SparseRow { columns, values } = matrix.row(row);
            let weight = ground_truth.get_row_weight(source_row);
            columns
                .iter()
                .zip(values)
                .for_each(|(&column, value)| column_totals[column as usize] += weight * value);
            overall_totals.add_row(values, weight);
            ground_truth.write_targets(source_row, &mut targets);
            for output in (0..output_count).filter(|&output| targets[output] > 0.0) {
                columns.iter().zip(values).for_each(|(&column, value)| {
                    weights.row_mut(column as usize)[output] += weight * value
                });
                output_totals[output].add_row(values, weight);
            }
        }
        Ok(())
    })?;

    // The softmax normalizes multiclass scores. Other tasks use one-vs-rest log-odds.
    let get_denominator = |complement: f32| {
        if ground_truth.is_multiclass() {
            1.0
        } else {
            complement
        }
    };
    let smoothing_total = smoothing
        * column_totals
            .iter()
            .filter(|&&total| total > 0.0)
            .count()
            .max(1) as f32;
    let size_ratios: Vec<_> = (output_totals.iter())
        .map(|class| {
            get_denominator(
                (overall_totals.value_sum - class.value_sum).max(0.0) as f32 + smoothing_total,
            ) / (class.value_sum as f32 + smoothing_total)
        })
        .collect();
    for (column, &total) in column_totals
        .iter()
        .enumerate()
        .filter(|&(_, &total)| total > 0.0)
    {
        let row = &mut weights.row_mut(column)[..output_count];
        for (cell, size_ratio) in row.iter_mut().zip(&size_ratios) {
            *cell = (size_ratio * (*cell + smoothing)
                / get_denominator((total - *cell).max(0.0) + smoothing))
            .ln();
        }
        if ground_truth.is_multiclass() {
            math::subtract_mean(row);
        }
    }
    let compute_log_prior = |class: &ClassTotals| {
        ((class.weight_sum as f32 + 0.5)
            / get_denominator((overall_totals.weight_sum - class.weight_sum).max(0.0) as f32 + 0.5))
        .ln()
    };
    Ok(Parameters {
        weights,
        bias: output_totals.iter().map(compute_log_prior).collect(),
    })
}

#[derive(Clone, Copy, Default)]
struct ClassTotals {
    weight_sum: f64,
    value_sum: f64,
}

impl ClassTotals {
    fn add_row(&mut self, values: &[f32], weight: f32) {
        self.weight_sum += f64::from(weight);
        self.value_sum += f64::from(weight * math::sum(values));
    }
}
