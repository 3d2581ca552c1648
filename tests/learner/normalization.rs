use serde_json::json;
use termwise::model::UncertaintyReason;

use crate::support::*;

fn train_on_texts(texts: [&str; 4]) -> termwise::Model {
    fit_model(texts.into_iter().zip(["a", "a", "b", "b"]), json!({})).model
}

#[test]
fn turkish_uppercase_is_case_folded() {
    let model = train_on_texts(["sipariş iptal", "iptal edin", "ekran kırık", "kırık geldi"]);
    assert_same_probabilities(&model, "İptal", "iptal");
    assert_same_probabilities(&model, "KIRIK", "kırık");
    assert_eq!(model.predict("KIRIK").coverage, 1.0);
}

#[test]
fn arabic_and_hebrew_diacritics_are_ignored() {
    let model = train_on_texts(["منتج رائع", "رائع جدا", "שלום רב", "שלום לך"]);
    for (text_with_diacritics, normalized_text) in
        [("رَائِع", "رائع"), ("رائـــع", "رائع"), ("שָׁלוֹם", "שלום")]
    {
        assert_same_probabilities(&model, text_with_diacritics, normalized_text);
        assert_eq!(
            collect_term_slices(&model, text_with_diacritics),
            [(normalized_text.to_owned(), vec![text_with_diacritics])]
        );
    }
}

#[test]
fn accent_folding_applies_only_to_unknown_words() {
    let model = train_on_texts([
        "mi envío del año",
        "el envío łódź",
        "dolor de ano",
        "ano y gratis",
    ]);
    for (input_word, vocabulary_word) in
        [("envio", "envío"), ("lodz", "łódź"), ("grátis", "gratis")]
    {
        assert_same_probabilities(&model, input_word, vocabulary_word);
    }
    assert_eq!(
        [model.predict("año").label, model.predict("ano").label],
        [Some("a"), Some("b")]
    );
}

#[test]
fn homoglyphs_are_normalized() {
    let model = train_ticket_model();
    assert_same_probabilities(
        &model,
        "Рlеаsе hеlр, а ВRОWSЕR сrаsh",
        "Please help, a BROWSER crash",
    );
    assert_same_probabilities(&model, "ΙΝVΟΙCΕ", "invoice");
    let russian_model = train_on_texts(["скидка сегодня", "скидка на сор", "он там", "iphone там"]);
    assert_same_probabilities(&russian_model, "cкидкa ceгoдня", "скидка сегодня");
    assert_eq!(russian_model.predict("iPhone там на сор").coverage, 1.0);
}

#[test]
fn letter_spaced_words_are_joined_or_prediction_is_uncertain() {
    let model = train_ticket_model();
    for spaced_text in [
        "my p a r c e l is",
        "my p.a.r.c.e.l is",
        "m y   p a r c e l   i s",
    ] {
        assert_same_probabilities(&model, spaced_text, "my parcel is");
    }
    assert!(
        collect_term_slices(&model, "my p a r c e l")
            .contains(&("parcel".into(), vec!["p a r c e l"]))
    );
    assert_eq!(
        model
            .predict("help m y p a r c e l i s a b o u t today")
            .reason,
        Some(UncertaintyReason::NoEvidence)
    );
    assert!(
        !model
            .predict("help with my p a r c e l tracking today")
            .uncertain
    );
}
