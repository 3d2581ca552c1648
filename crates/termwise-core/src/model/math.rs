//! Numeric functions that auto-vectorize and produce bit-identical results on every CPU.

const LANES: usize = 8;
/// 1.5 · 2²³. Adding this constant rounds a float to an integer, held in the low mantissa bits.
pub const ROUNDING_BIAS: f32 = 12_582_912.0;

/// Computes `e^x` with a relative error of about 2 · 10⁻⁷. `x` is clamped to ±87, so that the
/// result is a normal `f32`.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let x = x.clamp(-87.0, 87.0);
    let shifted_exponent = x * std::f32::consts::LOG2_E + ROUNDING_BIAS;
    let exponent = shifted_exponent - ROUNDING_BIAS;
    let r = x - exponent * LN_2_HIGH - exponent * LN_2_LOW;
    let higher_order_terms = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * higher_order_terms));
    series * f32::from_bits(shifted_exponent.to_bits().wrapping_add(127) << 23)
}

/// Computes the logistic function `1 / (1 + e^−x)`.
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

/// Reduces `values` in explicit lanes, because the compiler may not reorder float operations.
#[inline(always)]
fn reduce_lanes(
    values: &[f32],
    initial_value: f32,
    combine: impl Fn(f32, f32) -> f32 + Copy,
) -> f32 {
    let (chunks, remainder) = values.as_chunks::<LANES>();
    let mut lanes = [initial_value; LANES];
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = combine(*lane, value);
        }
    }
    let [a, b, c, d] = std::array::from_fn(|lane| combine(lanes[lane], lanes[lane + 4]));
    combine(
        combine(combine(a, c), combine(b, d)),
        remainder.iter().copied().fold(initial_value, combine),
    )
}

/// Returns the sum of `values`.
#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    reduce_lanes(values, 0.0, |a, b| a + b)
}

/// Returns the maximum of `values`, or −∞ if the slice is empty.
#[inline(always)]
pub fn max(values: &[f32]) -> f32 {
    reduce_lanes(values, f32::NEG_INFINITY, |a, b| if b > a { b } else { a })
}

/// Returns the squared L2 norm of `values`.
#[inline(always)]
pub fn compute_squared_norm(values: &[f32]) -> f32 {
    let (chunks, remainder) = values.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    for chunk in chunks {
        lanes
            .iter_mut()
            .zip(chunk)
            .for_each(|(lane, value)| *lane += value * value);
    }
    sum(&lanes) + remainder.iter().map(|value| value * value).sum::<f32>()
}

/// Returns the index of the first maximum.
#[inline(always)]
pub fn argmax(values: &[f32]) -> usize {
    let max_value = max(values);
    values
        .iter()
        .position(|&value| value == max_value)
        .unwrap_or(0)
}

/// Centres `values` on zero. Softmax is invariant to this shift, and afterwards the sign of a value
/// shows whether it supports or opposes its class.
#[inline]
pub fn subtract_mean(values: &mut [f32]) {
    let mean = sum(values) / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
}

/// Returns the difference between the top score and the mean score.
#[inline(always)]
pub fn compute_top_margin(scores: &[f32]) -> f32 {
    (max(scores) - sum(scores) / scores.len() as f32).max(0.0)
}

/// Returns `1 / (1 + saturation · top_margin)`, the factor that scales all of a text's scores.
///
/// With label noise, accuracy saturates while the margin keeps growing. A single temperature for
/// all texts would be overconfident at large margins and underconfident at small ones.
#[inline(always)]
pub fn compute_saturation_factor(scores: &[f32], saturation: f32) -> f32 {
    (1.0 + saturation * compute_top_margin(scores)).recip()
}

/// Multiplies `scores` by [`compute_saturation_factor`], and returns that factor.
#[inline(always)]
pub fn apply_saturation(scores: &mut [f32], saturation: f32) -> f32 {
    if saturation == 0.0 {
        return 1.0;
    }
    let factor = compute_saturation_factor(scores, saturation);
    scores.iter_mut().for_each(|score| *score *= factor);
    factor
}

/// Applies the softmax function in place.
#[inline(always)]
pub fn softmax(values: &mut [f32]) {
    let max_value = max(values);
    for value in values.iter_mut() {
        *value = exp(*value - max_value);
    }
    let total = sum(values);
    for value in values {
        *value /= total;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_matches_std_exp() {
        for x in (-8700..=8700).map(|step| step as f32 / 100.0) {
            let ratio = f64::from(super::exp(x)) / f64::from(x).exp();
            assert!(
                (ratio - 1.0).abs() < 5e-7,
                "exp({x}) has ratio {ratio} to std; expected 1"
            );
        }
    }
}
