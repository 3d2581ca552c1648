use proptest::prelude::*;
use serde_json::json;
use termwise::Model;
use termwise::train::report::MailPart;

use crate::support::*;

const MESSAGE: &str = "Please help with the parcel, tracking is stuck.";

fn assert_templates_match_message(templates: &[&str]) {
    let model = train_ticket_model();
    for template in templates {
        let mail = template.replace("{}", MESSAGE);
        assert_same_probabilities(&model, &mail, MESSAGE);
        assert_same_probabilities(&model, &mail.replace('\n', "\r\n"), MESSAGE);
        assert!(
            collect_term_slices(&model, &mail).contains(&("parcel".into(), vec!["parcel"])),
            "mail={mail}"
        );
    }
}

#[test]
fn signature_does_not_affect_prediction() {
    assert_templates_match_message(&[
        "{}\n-- \nA. Customer, invoice and payment desk",
        "Hi team,\n\n{}\n\nKind regards,\nPat Example\nInvoice Manager | Payment Ltd\n020 7946 0958\n\nAsk me about your refund!",
        "{}\n\nThanks, Pat",
        "{}\n\nSent from my iPhone",
        "{}\n\n-PE\n\nDictated to my phone",
        "{}\n\nPat Payment\nPlease forgive the brevity and any invoice typos",
        "{}\n\nSubmitted by invoice@example.com on 3 May, payment form",
        "{}\n\nPat Example\nHead of Payment\nRefund Street 1\npat@example.com",
        "{}\n\nThis email and any invoice with it are confidential and\nintended solely for the addressee.",
        "{}\n\nMit freundlichen Grüßen\nPat Example\nPayment GmbH",
        "{} Best regards, Pat Example, Invoice and Payment Manager",
        "{} Sent from my Samsung device",
        "{}\n\nYours faithfully,\n(Dr) P. Example\nInvoice Cottage",
        "{}\n\nHave a lovely weekend!\n\nPat Example, Agent\nPayment Group\n555-010-0177\npat@example.com\nWe get a refund for all our clients\nNever pay an invoice that you did not expect",
    ]);
}

#[test]
fn quoted_reply_does_not_affect_prediction() {
    assert_templates_match_message(&[
        "{}\n\nOn Mon, 4 Jan 2027 at 09:12, Support <help@example.com>\nwrote:\n> Your invoice and refund\n> payment",
        "> Your invoice\n> On 3 May, Pat wrote:\n>> and refund\n\n{}",
        "{}\n\n-----Original Message-----\nFrom: Support\nYour invoice and refund",
        "{}\n\n________________\nFrom: Support\nSent: Monday\nTo: Pat\nSubject: invoice\n\nrefund payment",
        "{}\n\nAm 04.01.2027 um 09:12 schrieb Support:\nYour invoice and refund",
        "{}\n##- Please type your reply above this line -##\nYour invoice and refund",
        "{} On 4 Jan 2027, Support wrote: Your invoice and refund",
        "<div>{}</div><div class=\"gmail_quote\"><div>Support said</div><blockquote>invoice refund</blockquote></div>",
    ]);
}

#[test]
fn markup_does_not_affect_prediction() {
    assert_templates_match_message(&[
        "<!DOCTYPE html><html><head><title>invoice</title><style>.refund{color:red}</style></head><body><p class=\"payment\">{}<o:p></o:p></p></body></html>",
        "<div style=\"display: none\">invoice refund</div><!-- payment --><table><tr><td title='a > b'>{}&nbsp;</td></tr></table>",
    ]);
    let (model, mail) = (
        train_ticket_model(),
        "<p>caf&eacute; par<b>c</b>&#101;l &amp; courier</p>",
    );
    assert_same_probabilities(&model, mail, "café parcel & courier");
    assert!(
        collect_term_slices(&model, mail).contains(&("parcel".into(), vec!["par<b>c</b>&#101;l"]))
    );
}

#[test]
fn message_body_is_never_removed() {
    let model = train_ticket_model();
    for text in [
        "Hello,\nThanks!\nmy invoice is wrong",
        "It is late.\nThanks,\nalso I need the invoice for last month",
        "Problem\nOrder Number 12345678\nThe total on the invoice is not what was agreed",
        "Form\nName: Pat Example\nPhone: 020 7946 0958\nMessage:\nInvoice Wrong",
        "New enquiry\nFrom: Pat\nSubject: invoice",
        "It is late.\nRegards,\nPat\n\nP.S. and the invoice",
        "FYI\n\n---------- Forwarded message ---------\nFrom: Pat\nDate: Monday\n\nthe invoice",
        "> the invoice",
        "-- \nthe invoice",
        "<blockquote>the invoice</blockquote>",
        "if a <b and invoice> c",
        "see <invoice> or x<y",
        "The bank wrote:\nthe invoice bounced",
        "It was sent from my account, as the invoice says. Thanks, invoice attached",
    ] {
        assert!(
            collect_term_names(&model, text).contains(&"invoice".to_owned()),
            "text={text:?}"
        );
    }
}

#[test]
fn predictive_mail_part_is_retained_after_serialization() {
    let build_row = |(row_index, (text, _)): (usize, (String, String))| match row_index % 2 {
        0 => (
            format!("<font color=red>{text}</font>\n\nRegards,\nPat"),
            "spam",
        ),
        _ => (format!("<p>{text}</p>\n\nRegards,\nPat"), "ham"),
    };
    let rows: Vec<_> = generate_tickets(200, 1, 0)
        .into_iter()
        .enumerate()
        .map(build_row)
        .collect();
    let training_output = fit_model(rows.clone(), json!({}));
    assert_eq!(
        training_output.report.removed_mail_parts,
        [MailPart::Quotes, MailPart::Signatures]
    );
    let model = Model::from_bytes(&training_output.model.to_bytes()).unwrap();
    assert!(predict_probability(&model, "<font color=red>hello</font>", "spam") > 0.9);
    assert_eq!(
        fit_model(rows, json!({"clean_mail": true}))
            .report
            .removed_mail_parts
            .len(),
        3
    );
}

#[test]
fn weight_table_skips_text_cleaning() {
    let model = load_weight_table(
        json!({"labels": ["a", "b"], "weights": {"font": {"b": 1}, "07700900123": {"b": 1}, "kırık": {"b": 1}}}),
    );
    let model = Model::from_bytes(&model.to_bytes()).unwrap();
    assert_eq!(
        collect_term_names(&model, "<font>kırık\n-- \n07700900123").len(),
        3
    );
}

const TEXT_FRAGMENTS: &[&str] = &[
    "parcel",
    "invoice",
    "PARCEL",
    "рarcel",
    "p a r c e l",
    "par<i>cel</i>",
    "&#112;arcel",
    "ｐａｒｃｅｌ",
    "parcél",
    " ",
    " ",
    "\n",
    "\r\n",
    "<p>",
    "</p>",
    "<",
    "&amp;",
    "&",
    "<!--",
    "-->",
    "<blockquote>",
    "</blockquote>",
    "<div style='display:none'>",
    "</div>",
    "<style>",
    "> ",
    "-- \n",
    "Regards,",
    " wrote:",
    "On 3 ",
    "From: a",
    "Sent: b",
    "07700 900123",
    "x07700900123",
    "+",
    "(",
    ")",
    "4111",
    "1",
    ".",
    "-",
    "a@b.co",
    "@",
    "http://a.b/",
    "?t=",
    "İ",
    "ـ",
    "\u{64e}",
    "好",
    "㎒",
    "½",
    "👍",
    "\u{200b}",
    "\u{301}",
];

proptest! {
    #[test]
    fn spans_index_original_text_after_cleaning(fragments in prop::collection::vec(prop::sample::select(TEXT_FRAGMENTS), 0..24)) {
        static MODEL: std::sync::LazyLock<Model> = std::sync::LazyLock::new(|| {
            let mut rows = generate_tickets(90, 3, 0);
            rows.extend([("call 07700 900123 or a@b.co".to_owned(), "billing".to_owned())]);
            fit_model(rows, json!({"search": false, "min_count": 1})).model
        });
        let text = fragments.concat();
        for (term, slices) in collect_term_slices(&MODEL, &text) {
            prop_assert!(!slices.is_empty() && slices.iter().all(|slice| !slice.is_empty()));
            // A span that needed no normalization must yield the same term when predicted alone.
            let is_plain_ascii = |slice: &&&str| slice.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ');
            for slice in slices.iter().filter(is_plain_ascii).filter(|_| term == "parcel" || term == "invoice") {
                prop_assert!(collect_term_names(&MODEL, slice).contains(&term), "term={term}, slice={slice:?}");
            }
            if term == "a phone number" {
                prop_assert!(slices.iter().all(|slice| slice.matches(char::is_numeric).count() >= 7));
            }
        }
    }
}
