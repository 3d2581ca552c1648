//! Tests of the Hugging Face and Open Inference Protocol adapters.

use serde_json::{Value, json};

use crate::support::{Response, ServerBuilder, corpora};

fn encode_binary_tensor(texts: &[impl AsRef<str>]) -> Vec<u8> {
    let length_prefixed_bytes = texts.iter().map(AsRef::as_ref).flat_map(|text| {
        let length = (text.len() as u32).to_le_bytes();
        length.into_iter().chain(text.bytes())
    });
    length_prefixed_bytes.collect()
}

fn build_infer_request(shape: Value, data: Value) -> Value {
    json!({"inputs": [{"name": "text", "datatype": "BYTES", "shape": shape, "data": data}]})
}

#[track_caller]
fn assert_string_error(response: &Response, expected_status: u16, expected_fragment: &str) {
    let error = response.expect_status(expected_status)["error"].take();
    assert!(
        error.as_str().unwrap().contains(expected_fragment),
        "error={error}"
    );
}

#[test]
fn hugging_face_route_returns_ranked_labels() {
    let server = ServerBuilder::default().start_with_spam_model();
    let native_probabilities = &server.predict_text("viagra")["probabilities"];
    // Hugging Face clients always send their Hub token, which the server must ignore.
    let client = server.with_token("hf_someone");
    let response = client.post_json("/hf/default", json!({"inputs": "viagra", "parameters": {}}));
    assert_eq!(
        response.expect_status(200),
        json!([[{"label": "spam", "score": native_probabilities["spam"]}, {"label": "ham", "score": native_probabilities["ham"]}]])
    );

    let pipeline_request = json!({"inputs": "viagra", "parameters": {"truncation": true, "max_length": 512, "return_all_scores": true}});
    assert_eq!(
        client.post_json("/hf/default", pipeline_request).text(),
        response.text()
    );

    let request = json!({"inputs": ["mother", "viagra"], "parameters": {"top_k": 1}});
    let predictions = client.post_json("/hf/default", request).expect_status(200);
    assert_eq!(
        [&predictions[0][0]["label"], &predictions[1][0]["label"]],
        ["ham", "spam"]
    );
    assert_eq!(predictions[0].get(1), None);

    server.import_model("stars", corpora::build_constant_model(3));
    let response = client.post_json("/hf/stars", json!({"inputs": "x"}));
    assert_eq!(
        response.expect_status(200),
        json!([[{"label": "value", "score": 3.5}]])
    );
}

#[test]
fn hugging_face_errors_are_plain_strings() {
    let server = ServerBuilder::default().start_with_spam_model();
    assert_string_error(
        &server.post_json("/hf/nope", json!({"inputs": "a"})),
        404,
        "nope",
    );
    for (request, expected_fragment) in [
        (json!({"input": "a"}), "input"),
        (
            json!({"inputs": "a", "parameters": [1, null]}),
            "parameters",
        ),
        (json!({"inputs": "a", "parameters": {"top_k": 0}}), "top_k"),
        (json!({"inputs": [["a", "b"]]}), "inputs"),
        (
            json!({"inputs": "a", "parameters": {"function_to_apply": "none"}}),
            "softmax",
        ),
    ] {
        assert_string_error(
            &server.post_json("/hf/default", request),
            400,
            expected_fragment,
        );
    }
}

#[test]
fn output_tensors_follow_the_class_order() {
    let server = ServerBuilder::default().start_with_spam_model();
    let [spam_probabilities, ham_probabilities] =
        ["viagra", "mother"].map(|text| server.predict_text(text)["probabilities"].take());
    let request = build_infer_request(json!([2, 1]), json!([["viagra"], ["mother"]]));
    let infer_result = server
        .post_json("/v2/models/default/infer", request)
        .expect_status(200);
    assert_eq!(
        (&infer_result["model_name"], &infer_result["model_version"]),
        (&json!("default"), &json!("1"))
    );
    assert_eq!(
        infer_result["outputs"],
        json!([
            {"name": "label", "datatype": "BYTES", "shape": [2], "data": ["spam", "ham"]},
            {"name": "probabilities", "datatype": "FP32", "shape": [2, 2],
                "data": [spam_probabilities["ham"], spam_probabilities["spam"], ham_probabilities["ham"], ham_probabilities["spam"]]},
            {"name": "classes", "datatype": "BYTES", "shape": [2], "data": ["ham", "spam"]},
            {"name": "uncertain", "datatype": "BOOL", "shape": [2], "data": [false, false]},
        ])
    );

    server.import_model("default", corpora::build_constant_model(3));
    let request = build_infer_request(json!([1]), json!(["x"]));
    let active_response = server.post_json("/v2/models/default/infer", request.clone());
    assert_eq!(
        active_response.expect_status(200)["outputs"][0]["data"],
        json!([3.5])
    );
    let pinned_response = server.post_json("/v2/models/default/versions/1/infer", request);
    assert_eq!(
        pinned_response.expect_status(200)["outputs"][0]["name"],
        "label"
    );
    let metadata = server
        .get("/v2/models/default/versions/1")
        .expect_status(200);
    assert_eq!(metadata["outputs"][1]["shape"], json!([-1, 2]));
    assert_eq!(
        server.get("/v2/models/default").expect_status(200)["versions"],
        json!(["1", "2"])
    );
}

#[test]
fn binary_tensors_are_parsed_and_validated() {
    let server = ServerBuilder::default().start_with_spam_model();
    let send_binary_request = |element_count: usize, declared_size: usize, tensor_bytes: &[u8]| {
        let json_header = json!({
            "id": "7",
            "inputs": [{"name": "text", "datatype": "BYTES", "shape": [element_count],
                "parameters": {"binary_data_size": declared_size}}],
            "outputs": [{"name": "label", "parameters": {"binary_data": false}}],
        })
        .to_string();
        server
            .with_header(
                "inference-header-content-length",
                &json_header.len().to_string(),
            )
            .post(
                "/v2/models/default/infer",
                [json_header.as_bytes(), tensor_bytes].concat(),
            )
    };
    let tensor_bytes = encode_binary_tensor(&["viagra é", "mother"]);
    let infer_result = send_binary_request(2, tensor_bytes.len(), &tensor_bytes).expect_status(200);
    assert_eq!(infer_result["id"], "7");
    assert_eq!(
        infer_result["outputs"],
        json!([{"name": "label", "datatype": "BYTES", "shape": [2], "data": ["spam", "ham"]}])
    );
    assert_string_error(
        &send_binary_request(u32::MAX as usize, tensor_bytes.len(), &tensor_bytes),
        400,
        "ends inside element 2",
    );
    assert_string_error(
        &send_binary_request(1, tensor_bytes.len(), &tensor_bytes),
        400,
        "trailing bytes after the 1 element",
    );
    assert_string_error(
        &send_binary_request(2, 3, &tensor_bytes),
        400,
        "binary_data_size",
    );

    let oversized_header_client = server.with_header("inference-header-content-length", "999");
    assert_string_error(
        &oversized_header_client.post("/v2/models/default/infer", "{}"),
        400,
        "Content-Length",
    );
    let shape_mismatch_response = server.post_json(
        "/v2/models/default/infer",
        build_infer_request(json!([2]), json!(["a"])),
    );
    assert_string_error(&shape_mismatch_response, 400, "shape has 2");
    assert_string_error(&server.get("/v2/models/nope/ready"), 404, "nope");
}
