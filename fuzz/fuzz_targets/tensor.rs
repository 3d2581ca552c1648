//! An Open Inference Protocol binary tensor is either rejected, or re-encodes to the same bytes.
#![no_main]

use libfuzzer_sys::fuzz_target;
use tensor::parse_bytes_tensor;

// The server modules are private to the binary, so this self-contained file is included by path.
#[path = "../../src/http/routes/open_inference/tensor.rs"]
mod tensor;

fuzz_target!(|data: &[u8]| {
    for element_count in [0, 1, 2, 3, usize::MAX] {
        if let Ok(texts) = parse_bytes_tensor(data, element_count) {
            let encode_element =
                |text: &&str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
            assert_eq!(texts.len(), element_count);
            assert_eq!(
                texts.iter().flat_map(encode_element).collect::<Vec<_>>(),
                data
            );
        }
    }
});
