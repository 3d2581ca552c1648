//! BYTES tensors in the protocol's binary extension.

/// An error in the binary data of a BYTES tensor.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TensorError {
    /// The data ends inside the element with this zero-based index.
    #[error("the binary data ends inside element {0}")]
    Truncated(usize),
    /// The element with this zero-based index is not valid UTF-8.
    #[error("element {0} of the binary data is not UTF-8")]
    NotUtf8(usize),
    /// Bytes remain after this number of elements, which the shape declares.
    #[error("the binary data has trailing bytes after the {0} elements of its shape")]
    TrailingData(usize),
}

/// Splits `data` into exactly `element_count` texts, each prefixed with its length as a
/// little-endian `u32`.
pub fn parse_bytes_tensor(mut data: &[u8], element_count: usize) -> Result<Vec<&str>, TensorError> {
    let mut texts = Vec::new();
    for index in 0..element_count {
        let (text, remaining_bytes) = data
            .split_first_chunk()
            .and_then(|(length, remaining_bytes)| {
                remaining_bytes.split_at_checked(u32::from_le_bytes(*length) as usize)
            })
            .ok_or(TensorError::Truncated(index))?;
        texts.push(str::from_utf8(text).map_err(|_| TensorError::NotUtf8(index))?);
        data = remaining_bytes;
    }
    if !data.is_empty() {
        return Err(TensorError::TrailingData(element_count));
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn tensor_is_parsed_completely_or_rejected(
            texts in prop::collection::vec(".{0,20}", 1..6),
            truncation_index: prop::sample::Index,
            random_bytes: Vec<u8>,
        ) {
            let encode_text = |text: &String| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
            let data: Vec<u8> = texts.iter().flat_map(encode_text).collect();
            prop_assert_eq!(parse_bytes_tensor(&data, texts.len()).unwrap(), texts.clone());
            let truncated_result = parse_bytes_tensor(&data[..truncation_index.index(data.len())], texts.len());
            prop_assert!(matches!(truncated_result, Err(TensorError::Truncated(_))));
            if let Ok(parsed_texts) = parse_bytes_tensor(&random_bytes, texts.len()) {
                prop_assert_eq!(parsed_texts.len(), texts.len());
            }
        }
    }
}
