//! A model file or weight table is either rejected, or yields a model that makes valid predictions
//! and survives a serialization round trip.
#![no_main]

use libfuzzer_sys::fuzz_target;
use safetensors::SafeTensors;
use termwise::Model;

fuzz_target!(|file: &[u8]| {
    let mut file = file.to_vec();
    recompute_checksum(&mut file);
    let Ok(model) = Model::from_bytes(&file) else {
        return;
    };
    let reloaded_model =
        Model::from_bytes(&model.to_bytes()).expect("a serialized model must load");
    let top_terms = model.top_terms(5);
    let known_terms = top_terms
        .iter()
        .flat_map(|label| &label.supporting)
        .map(|term| term.term.as_str());
    for text in [
        "",
        "unheardof wörds 好 👍",
        &known_terms.collect::<Vec<_>>().join(" "),
    ] {
        let prediction = model.predict(text);
        assert!(
            prediction
                .probabilities
                .iter()
                .all(|entry| (0.0..=1.0).contains(&entry.1))
        );
        assert!(prediction.value.is_none_or(f32::is_finite));
        assert_eq!(prediction, reloaded_model.predict(text));
    }
});

/// Writes the correct checksum, so that mutated files reach the validation after the checksum test.
fn recompute_checksum(file: &mut [u8]) -> Option<()> {
    let (header_length, header) = SafeTensors::read_metadata(file).ok()?;
    let (start, end) = header.info("checksum")?.data_offsets;
    let data_offset = size_of::<u64>() + header_length;
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&file[..data_offset + start]);
    hasher.update(&file[data_offset + end..]);
    *file[data_offset + start..data_offset + end].first_chunk_mut()? =
        hasher.finalize().to_le_bytes();
    Some(())
}
