//! Archives of class directories, email and predefined splits.

use termwise::corpus::{Format, Limits, ReadOptions, read_bytes};

use crate::support::*;
use crate::writers::{build_tar, build_zip, compress_gzip};

fn build_class_files(root: &str) -> Vec<(String, String)> {
    let build_file = |(file_index, (text, label)): (usize, (String, String))| {
        (format!("{root}{label}/{file_index:02}.txt"), text)
    };
    build_ticket_rows()
        .into_iter()
        .enumerate()
        .map(build_file)
        .collect()
}

fn sort_by_label(mut rows: Vec<(String, String)>) -> Vec<(String, String)> {
    rows.sort_by(|(_, left_label), (_, right_label)| left_label.cmp(right_label));
    rows
}

#[test]
fn archive_of_class_directories_is_read_as_a_directory() {
    for root in ["", "./export/tickets/", "../../"] {
        let mut files = build_class_files(root);
        files.extend(
            [
                "README.md",
                "__MACOSX/billing/._00.txt",
                "billing/.DS_Store",
            ]
            .map(|name| (format!("{root}{name}"), "notes".into())),
        );
        for archive in [
            build_zip(&files),
            build_tar(&files),
            compress_gzip(build_tar(&files)),
        ] {
            let (corpus, summary) = read_corpus(archive, "");
            assert_eq!(
                (collect_rows(&corpus), summary.format),
                (sort_by_label(build_ticket_rows()), Format::Folder)
            );
        }
    }
    assert_parses_as_tickets(compress_gzip(build_tar(&[(
        "data/tickets.csv".into(),
        build_plain_csv(),
    )])));
}

#[test]
fn oversized_or_truncated_archive_is_rejected() {
    let files: Vec<_> = (0..40)
        .map(|file_index| {
            (
                format!("{}/{file_index}", file_index % 2),
                "word ".repeat(20_000),
            )
        })
        .collect();
    let limits = Limits {
        inflated_bytes: 1 << 20,
        ..Limits::default()
    };
    for archive in [build_zip(&files), compress_gzip(build_tar(&files))] {
        assert_eq!(
            read_bytes(archive, &ReadOptions::default(), &limits)
                .unwrap_err()
                .code(),
            "corpus_too_large"
        );
    }
    assert_rejected(&build_tar(&files)[..150_000], "", &["corrupt or truncated"]);
    assert_rejected(
        compress_gzip(compress_gzip(compress_gzip(compress_gzip(
            build_plain_csv(),
        )))),
        "",
        &["nested in more than 3 archives"],
    );
}

#[test]
fn unsup_directory_contains_unlabelled_texts() {
    let mut files = build_class_files("");
    files.push(("unsup/1.txt".into(), "who knows".into()));
    let (_, summary) = read_corpus(build_zip(&files), "");
    assert_eq!((summary.labels.len(), summary.rows_unlabelled), (3, 1));
}

const ENCODED_MESSAGE: &str = "From: a@example.com\r\nSubject: =?utf-8?q?Caf=C3=A9?=\r\nContent-Type: text/plain; charset=iso-8859-1\r\n\
    Content-Transfer-Encoding: base64\r\n\r\nozIwIHR3aWNl\r\n";
const MULTIPART_MESSAGE: &str = "From: b@example.com\nSubject: Late\nContent-Type: multipart/mixed; boundary=x\n\n--x\nContent-Type: text/plain\n\n\
    No parcel\n--x\nContent-Type: application/pdf\nContent-Transfer-Encoding: base64\n\nJVBERi0=\n--x--\n";

#[test]
fn mail_is_parsed_into_subject_and_decoded_body() {
    let expected = [
        ("Café\n£20 twice", "billing"),
        ("Late\nNo parcel", "shipping"),
    ]
    .map(|(text, label)| (text.to_owned(), label.to_owned()));
    let files = [
        ("billing/1.eml".into(), ENCODED_MESSAGE.into()),
        ("shipping/cur/2".into(), MULTIPART_MESSAGE.into()),
    ];
    let (corpus, summary) = read_corpus(build_zip(&files), "");
    assert_eq!(
        (collect_rows(&corpus), summary.text_columns),
        (
            expected.to_vec(),
            vec!["subject".to_owned(), "body".to_owned()]
        )
    );

    let build_mbox = |messages: &[&str]| {
        messages
            .iter()
            .map(|message| format!("From a@example.com Mon Jan  4 09:00:00 2027\n{message}\n"))
            .collect::<String>()
    };
    let plain_message = "From: c@example.com\nSubject: Fee\n\nHello\n\nFrom today it is dearer\n";
    let (corpus, _) = read_corpus(
        build_zip(&[
            (
                "billing.mbox".into(),
                build_mbox(&[ENCODED_MESSAGE, plain_message]),
            ),
            ("shipping.mbox".into(), build_mbox(&[MULTIPART_MESSAGE])),
        ]),
        "",
    );
    assert_eq!(
        collect_rows(&corpus),
        [
            expected[0].clone(),
            (
                "Fee\nHello\n\nFrom today it is dearer".into(),
                "billing".into()
            ),
            expected[1].clone()
        ]
    );

    assert_rejected(
        build_mbox(&[ENCODED_MESSAGE, plain_message]),
        "",
        &["no labels", "an mbox for each class"],
    );
    let labelled_messages = [
        format!("X-Gmail-Labels: Inbox,billing,Opened\n{ENCODED_MESSAGE}"),
        format!("X-Gmail-Labels: shipping\n{MULTIPART_MESSAGE}"),
    ];
    let file = build_mbox(&[&labelled_messages[0], &labelled_messages[1]]);
    assert_eq!(collect_rows(&read_corpus(file.clone(), "").0), expected);
    let cr_terminated_file = file.replace("\r\n", "\n").replace('\n', "\r");
    assert_eq!(
        collect_rows(&read_corpus(cr_terminated_file, "").0),
        expected
    );

    for (header_value, label) in [
        (
            "=?UTF-8?Q?Inbox,r=C3=A8glement,?=\n =?UTF-8?Q?Opened?=",
            "règlement",
        ),
        ("Inbox,\"Late, lost\",Opened", "Late, lost"),
    ] {
        let file = file.replace("Inbox,billing,Opened", header_value);
        assert_eq!(collect_rows(&read_corpus(file, "").0)[0].1, label);
    }
}

#[test]
fn train_split_is_selected_for_training() {
    let json_splits = serde_json::json!({"train": TICKETS, "test": [["a refund please", "billing"]], "oos_test": [["hello", "none"]]});
    assert_warns(
        &assert_parses_as_tickets(json_splits.to_string()),
        r#""train" is used for training and "test" for evaluation. Ignored "oos_test""#,
    );
    let unlabelled_csv = "id,text\n1,where is it now\n2,who took the money\n";
    let split_archive = build_zip(&[
        ("train.csv".into(), build_plain_csv()),
        ("test.csv".into(), unlabelled_csv.into()),
    ]);
    assert_warns(
        &assert_parses_as_tickets(split_archive),
        "test split was ignored",
    );
    let split_files = [
        build_class_files("data/train/"),
        build_class_files("data/test/")[..2].to_vec(),
    ]
    .concat();
    assert_eq!(
        collect_rows(&read_corpus(build_zip(&split_files), "").0),
        sort_by_label(build_ticket_rows())
    );
    let class_files = ["training/1", "testing/2", "sales/3"]
        .map(|name| (name.to_owned(), format!("a text of {name}")));
    assert_eq!(read_corpus(build_zip(&class_files), "").1.labels.len(), 3);
}
