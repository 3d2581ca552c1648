//! Detects regression targets that are likely data-entry errors, such as 99.5 among ratings from 0
//! to 1.

use std::ops::RangeInclusive;

/// Each tail has at most `max(BASE_OUTLIER_LIMIT, row_count / ROWS_PER_OUTLIER)` outliers. A larger
/// group of extreme values is valid data, or uses a second scale.
const BASE_OUTLIER_LIMIT: usize = 2;
const ROWS_PER_OUTLIER: usize = 100;
/// The minimum row count for outlier detection. Below it, the range cannot be estimated, so no
/// value is an outlier.
const MIN_ROWS: usize = 20;
/// The maximum distance of an inlier from the other inliers, as a multiple of their range. A
/// long-tailed distribution, such as prices, has no larger interval between consecutive values.
const MAX_RELATIVE_DISTANCE: f64 = 4.0;

/// Returns the range of `values`, excluding outliers.
pub fn compute_inlier_range(values: &[f64]) -> RangeInclusive<f64> {
    let mut sorted_values = values.to_vec();
    sorted_values.sort_unstable_by(f64::total_cmp);
    let max_outliers = if sorted_values.len() < MIN_ROWS {
        0
    } else {
        BASE_OUTLIER_LIMIT.max(sorted_values.len() / ROWS_PER_OUTLIER)
    };
    let (mut low_index, mut high_index) = (max_outliers, sorted_values.len() - 1 - max_outliers);
    loop {
        let width = sorted_values[high_index] - sorted_values[low_index];
        let is_inlier = |distance: f64| width == 0.0 || distance <= MAX_RELATIVE_DISTANCE * width;
        if high_index + 1 < sorted_values.len()
            && is_inlier(sorted_values[high_index + 1] - sorted_values[high_index])
        {
            high_index += 1;
        } else if low_index > 0
            && is_inlier(sorted_values[low_index] - sorted_values[low_index - 1])
        {
            low_index -= 1;
        } else {
            return sorted_values[low_index]..=sorted_values[high_index];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_distant_values_are_outliers() {
        let build_ratings = |extra_values: &[f64]| {
            (0..=2000)
                .map(|row| f64::from(row) / 2000.0)
                .chain(extra_values.to_vec())
                .collect::<Vec<_>>()
        };
        assert_eq!(compute_inlier_range(&build_ratings(&[99.5])), 0.0..=1.0);
        assert_eq!(
            compute_inlier_range(&build_ratings(&[-999.0, -999.0, 50.0, 75.0])),
            0.0..=1.0
        );
        assert_eq!(
            compute_inlier_range(&build_ratings(&[3.0, 9.0, 30.0])),
            0.0..=30.0
        );
        assert_eq!(
            compute_inlier_range(&build_ratings(&[100.0; 60])),
            0.0..=100.0
        );
        assert_eq!(
            compute_inlier_range(&[vec![0.0; 500], vec![7.0]].concat()),
            0.0..=7.0
        );
        assert_eq!(compute_inlier_range(&[1.0, 2.0, 500.0]), 1.0..=500.0);
    }
}
