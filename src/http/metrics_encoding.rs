//! Encoding of a metric family at scrape time.

use std::fmt;

use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::TypedMetric;

pub(super) type MetricLabels = Vec<(&'static str, String)>;

pub(super) fn encode_metric_family<M: EncodeMetric + TypedMetric>(
    encoder: &mut DescriptorEncoder,
    name: &str,
    help: &str,
    series: impl Iterator<Item = (MetricLabels, M)>,
) -> fmt::Result {
    let mut family_encoder = encoder.encode_descriptor(name, help, None, M::TYPE)?;
    for (labels, metric) in series {
        metric.encode(family_encoder.encode_family(&labels)?)?;
    }
    Ok(())
}
