use serde_json::json;

use crate::support::*;

/// Each case has the PII text, its term name in explanations, and an identifying substring that
/// must not occur in the model file.
const PII_CASES: [(&str, &str, &str); 17] = [
    (
        "Zq.Vellacott+bills@quorvex.example",
        "an email address",
        "vellacott",
    ),
    ("07700 900123", "a phone number", "900123"),
    ("07700900456", "a phone number", "900456"),
    ("+44 (0)20 7946 0958", "a phone number", "7946"),
    ("(415) 555-0132", "a phone number", "0132"),
    ("415.555.0177", "a phone number", "0177"),
    ("06 39 98 71 45", "a phone number", "\n39\n"),
    ("٠٧٧٠٠٩٠٠٧٨٩", "a phone number", "900789"),
    ("４１５-５５５-０１８８", "a phone number", "0188"),
    ("4111 1111 1111 1111", "a card number", "4111"),
    ("3782-822463-10005", "a card number", "822463"),
    ("5500005555555559", "a card number", "55559"),
    (
        "GB82 WEST 1234 5698 7654 32",
        "a bank account number",
        "5698",
    ),
    ("DE89370400440532013000", "a bank account number", "0532"),
    ("31926819", "an account or order number", "6819"),
    ("203.0.113.195", "an IP address", "\n195\n"),
    (
        "550e8400-e29b-41d4-a716-446655440000",
        "a token or code",
        "e29b",
    ),
];

fn generate_rows_with_pii(pii_values: &[&str]) -> Vec<(String, String)> {
    let mut rows = generate_tickets(120, 2, 0);
    for (row_index, (text, _)) in rows.iter_mut().step_by(2).enumerate() {
        *text = format!(
            "{text}: {} please",
            pii_values[row_index % pii_values.len()]
        );
    }
    rows
}

#[test]
fn pii_is_a_feature_by_type_and_is_not_stored() {
    let model = fit_model(
        generate_rows_with_pii(&PII_CASES.map(|pii_case| pii_case.0)),
        json!({"min_count": 1}),
    )
    .model;
    for (pii_text, name, identifying_substring) in PII_CASES {
        let text = format!("reach me on {pii_text}, today");
        let terms = collect_term_slices(&model, &text);
        assert!(
            terms.contains(&(name.to_owned(), vec![pii_text])),
            "pii_text={pii_text}, terms={terms:?}"
        );
        assert!(
            !model_file_contains(&model, identifying_substring),
            "identifying_substring={identifying_substring}"
        );
    }
    assert!(
        predict_probability(&model, "hello 07999 123456", "billing")
            > predict_probability(&model, "hello", "billing")
    );
}

#[test]
fn predictions_do_not_reveal_training_pii() {
    let model = fit_model(
        generate_rows_with_pii(&PII_CASES.map(|pii_case| pii_case.0)),
        json!({}),
    )
    .model;
    for (seen_value, unseen_value) in [
        (PII_CASES[0].0, "ab.cd@other.example"),
        (PII_CASES[1].0, "07123 456987"),
        (PII_CASES[9].0, "4012 8888 8888 1881"),
    ] {
        let predict_with_pii = |pii_value| {
            predict_with_options(&model, &format!("invoice {pii_value}"), |options| {
                options.top_terms = 0
            })
        };
        assert_eq!(predict_with_pii(seen_value), predict_with_pii(unseen_value));
    }
}

#[test]
fn number_length_is_a_feature() {
    let build_row = |row_index: u64| match row_index % 2 {
        0 => (format!("about {}", 31_926_819 + row_index), "order"),
        _ => (format!("about {}", 731_926_819_001 + row_index), "parcel"),
    };
    let model = fit_model((0..60).map(build_row), json!({})).model;
    assert_eq!(model.predict("about 58201734").label, Some("order"));
    assert_eq!(model.predict("about 958201734112").label, Some("parcel"));
}

#[test]
fn url_tokens_are_redacted_and_host_and_words_preserved() {
    let urls = [
        "https://shop.example/reset-password/k7Hq2Zr9?user=vellacott&t=qwfpgj",
        "short.example/aBcDxYz",
        "https://admin:hunterz@shop.example/",
        "call07700900123now",
    ];
    let model = fit_model(generate_rows_with_pii(&urls), json!({"min_count": 1})).model;
    for secret in [
        "k7hq",
        "vellacott",
        "qwfpgj",
        "abcdxyz",
        "hunterz",
        "900123",
    ] {
        assert!(!model_file_contains(&model, secret), "secret={secret}");
    }
    let terms = collect_term_slices(&model, urls[0]);
    assert!(
        terms.contains(&(
            "a token or code".into(),
            vec!["k7Hq2Zr9", "vellacott", "qwfpgj"]
        )),
        "terms={terms:?}"
    );
    assert!(
        ["shop", "reset", "password"]
            .iter()
            .all(|word| terms.contains(&(word.to_string(), vec![word])))
    );
    assert!(collect_term_slices(&model, urls[3]).contains(&("call".into(), vec!["call"])));
}

#[test]
fn dates_prices_and_codes_are_not_redacted() {
    let non_pii_texts = [
        "2024-01-15 10:30",
        "15/01/2024",
        "1,250,000",
        "1 000 000",
        "1990-1995",
        "10.30-11.45",
        "12.5 13.7 14.2",
        "0x80070005",
        "87121",
        "a@b",
        "and/or",
    ];
    let model = fit_model(
        generate_rows_with_pii(&non_pii_texts),
        json!({"min_count": 1}),
    )
    .model;
    for text in non_pii_texts {
        let names = collect_term_names(&model, text);
        assert!(
            !names.is_empty()
                && !names.iter().any(|name| name.contains("number")
                    || name.starts_with("an ")
                    || name.contains("token")),
            "text={text}, names={names:?}"
        );
    }
}

fn generate_rows_with_surname(row_count: usize, copy_count: usize) -> Vec<(String, String)> {
    let mut rows = generate_tickets(row_count, 3, 1);
    let row = (
        "invoice for Mr Zubrowski, and Zubrowski's refund".to_owned(),
        "billing".to_owned(),
    );
    rows.extend(std::iter::repeat_n(row, copy_count));
    rows
}

#[test]
fn term_in_a_single_document_is_not_stored() {
    for (row_count, options) in [
        (3000, json!({})),
        (300, json!({})),
        (3000, json!({"stem": "english"})),
    ] {
        let training_output = fit_model(generate_rows_with_surname(row_count, 3), options);
        assert_eq!(training_output.report.min_count, 2);
        assert!(
            ["zub", "ubro", "wski"]
                .iter()
                .all(|substring| !model_file_contains(&training_output.model, substring)),
            "row_count={row_count}"
        );
        assert_eq!(training_output.model.predict("Zubrowski").coverage, 0.0);
    }
}

#[test]
fn min_count_sets_minimum_document_frequency() {
    let mut rows = generate_rows_with_surname(300, 1);
    assert!(model_file_contains(
        &fit_model(rows.clone(), json!({"min_count": 1})).model,
        "zubrowski"
    ));
    rows.push(("Zubrowski was charged".into(), "billing".into()));
    assert!(model_file_contains(
        &fit_model(rows.clone(), json!({"min_count": 2})).model,
        "zubrowski"
    ));
    assert!(!model_file_contains(
        &fit_model(rows, json!({"min_count": 3})).model,
        "zubr"
    ));
}

#[test]
fn tiny_corpus_retains_every_word() {
    let training_output = fit_model(
        [
            ("refund", "billing"),
            ("parcel", "shipping"),
            ("invoice", "billing"),
            ("courier", "shipping"),
        ],
        json!({}),
    );
    assert_eq!(
        (
            training_output.report.min_count,
            training_output.model.predict("courier").label
        ),
        (1, Some("shipping"))
    );
}
