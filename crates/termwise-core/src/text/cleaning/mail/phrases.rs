//! Lower-case phrase lists for detecting email boilerplate.

use super::prefix_set::PrefixSet;

// Signatures, footers and greetings.

pub static SIGN_OFFS: PrefixSet = PrefixSet::new(&[
    "regards", "best regards", "kind regards", "kindest regards", "warm regards", "warmest regards",
    "with regards", "with best regards", "with kind regards", "thanks and regards", "thanks & regards",
    "thanks and best regards", "rgds", "br", "best", "all the best", "best wishes", "warm wishes", "warmly",
    "sincerely", "yours", "yours sincerely", "sincerely yours", "yours faithfully", "yours truly",
    "respectfully", "cordially", "cheers", "thanks", "thank you", "thank you very much", "thank you so much",
    "thanks a lot", "thanks so much", "many thanks", "thanks again", "thanks in advance",
    "thank you in advance", "thanks for your help", "thank you for your help", "with thanks", "thx",
    "take care", "talk soon", "have a nice day", "have a great day", "ta", "mit freundlichen grüßen",
    "mit freundlichen grüssen", "freundliche grüße", "viele grüße", "beste grüße", "liebe grüße", "grüße",
    "gruß", "mfg", "vielen dank", "danke", "cordialement", "bien cordialement", "bien à vous", "salutations",
    "merci", "merci d'avance", "saludos", "un saludo", "saludos cordiales", "atentamente", "gracias",
    "muchas gracias", "atenciosamente", "cumprimentos", "obrigado", "obrigada", "cordiali saluti",
    "distinti saluti", "saluti", "grazie", "met vriendelijke groet", "met vriendelijke groeten", "groeten",
    "mvg", "mvh", "med vänliga hälsningar", "med venlig hilsen", "pozdrawiam", "saygılarımla", "teşekkürler",
    "с уважением", "спасибо", "此致", "谢谢",
]);
pub static GREETINGS: PrefixSet = PrefixSet::new(&[
    "hi", "hello", "hey", "dear", "greetings", "good morning", "good afternoon", "good evening", "good day",
    "to whom it may concern", "hallo", "guten tag", "guten morgen", "sehr geehrte", "sehr geehrter",
    "bonjour", "hola", "buenos días", "buenas tardes", "estimado", "estimada", "estimados", "olá", "prezados",
    "ciao", "buongiorno", "gentile", "beste", "geachte", "hej", "merhaba", "здравствуйте",
]);
pub static DEVICE_FOOTER_PREFIXES: PrefixSet = PrefixSet::new(&[
    "sent from", "sent via", "sent with", "sent using", "sent on", "typed on", "typed with", "written on",
    "dictated", "get outlook", "von meinem", "gesendet von", "envoyé de", "envoyé depuis", "enviado desde",
    "enviado do", "enviado de", "inviato da", "verzonden vanaf", "verstuurd vanaf", "отправлено с", "发自我的",
]);
pub const DEVICES: &[&str] = &[
    "phone", "ipad", "android", "samsung", "galaxy", "mobile", "blackberry", "pixel", "huawei", "tablet",
    "device", "mail", "outlook", "windows", "superhuman", "spark", "móvil", "celular",
];
/// The opening phrases of a legal disclaimer, which must also contain one of
/// [`DISCLAIMER_KEYWORDS`].
pub static DISCLAIMER_PREFIXES: PrefixSet = PrefixSet::new(&[
    "this e-mail", "this email", "this message", "this communication", "this transmission", "this electronic",
    "the information", "the content", "the contents", "information in this", "confidential",
    "confidentiality", "disclaimer", "legal", "notice", "important", "privileged", "caution", "warning",
    "external", "if you are not the", "if you have received", "if you received", "any views", "the views",
    "please consider", "please do not print", "please don't print", "think before", "registered",
    "to unsubscribe", "unsubscribe", "you are receiving", "you received", "diese e-mail", "diese nachricht",
    "ce message", "ce courriel", "este mensaje", "este correo", "esta mensagem", "questo messaggio",
    "dit bericht",
]);
pub const DISCLAIMER_KEYWORDS: &[&str] = &[
    "intended recipient", "intended solely", "intended only", "intended for the", "addressee",
    "are confidential", "is confidential", "be confidential", "contain confidential", "contains confidential",
    "confidential and", "and confidential", "confidentiality notice", "privileged", "notify the sender",
    "those of the author", "for viruses", "the environment", "printing", "registered office", "in england",
    "originated from outside", "external sender", "unsubscribe from", "to unsubscribe", "because you",
    "vertraulich", "confidentiel", "confidencial", "riservat", "vertrouwelijk",
];
pub static AFFILIATION_KEYWORDS: PrefixSet = PrefixSet::new(&[
    "manager", "director", "officer", "engineer", "analyst", "specialist", "consultant", "coordinator",
    "assistant", "associate", "executive", "president", "founder", "owner", "partner", "head", "lead",
    "senior", "accountant", "administrator", "developer", "designer", "professor", "advisor",
    "representative", "department", "university", "team", "ceo", "cto", "cfo", "coo", "vp", "ltd", "limited",
    "inc", "llc", "llp", "plc", "corp", "corporation", "company", "group", "gmbh", "street", "road", "avenue",
    "suite", "linkedin",
]);
pub static FORM_BODY_LABELS: PrefixSet = PrefixSet::new(&[
    "message", "your message", "comment", "comments", "question", "enquiry", "inquiry", "description",
]);
pub static FORM_CONTACT_LABELS: PrefixSet = PrefixSet::new(&[
    "name", "your name", "full name", "first name", "last name", "from", "email", "e-mail", "your email",
    "email address", "phone", "phone number", "telephone", "company",
]);
pub static FORM_FOOTER_PREFIXES: PrefixSet = PrefixSet::new(&[
    "submitted by", "submitted from", "submitted via", "sent by",
]);
pub static CONTACT_LABELS: PrefixSet = PrefixSet::new(&[
    "tel", "phone", "mobile", "mob", "cell", "email", "e-mail", "t", "m", "e", "p",
]);

// Quoted and forwarded messages.

pub const ATTRIBUTION_VERBS: &[&str] = &[
    "wrote", "writes", "schrieb", "a écrit", "escribió", "escreveu", "ha scritto", "schreef", "skrev",
    "kirjoitti", "napisał", "yazdı", "написал", "пишет", "写道", "書きました",
];
/// The opening words of an attribution line, such as `On 3 May, Ann wrote:`.
pub static ATTRIBUTION_PREFIXES: PrefixSet = PrefixSet::new(&[
    "on", "am", "le", "el", "em", "il", "op", "den", "in article",
]);
pub static REPLY_MARKERS: PrefixSet = PrefixSet::new(&[
    "original message", "previous message", "earlier message", "reply message", "quoted message",
    "ursprüngliche nachricht", "original-nachricht", "message d'origine", "mensaje original",
    "mensagem original", "messaggio originale", "oorspronkelijk bericht", "исходное сообщение", "原始邮件",
]);
pub static FORWARD_MARKERS: PrefixSet = PrefixSet::new(&[
    "forwarded message", "begin forwarded message", "forwarded by", "weitergeleitete nachricht",
    "message transféré", "mensaje reenviado", "mensagem encaminhada", "messaggio inoltrato",
    "doorgestuurd bericht",
]);
pub static FROM_HEADERS: PrefixSet = PrefixSet::new(&[
    "from", "von", "de", "da", "van", "från", "fra", "od", "kimden", "от", "发件人", "差出人",
]);
pub static DATE_HEADERS: PrefixSet = PrefixSet::new(&[
    "sent", "date", "gesendet", "datum", "envoyé", "enviado", "enviado el", "enviada em", "fecha", "inviato",
    "data", "verzonden", "skickat", "sendt", "wysłano", "отправлено", "дата", "发送时间", "送信日時",
]);
pub static SUBJECT_HEADERS: PrefixSet = PrefixSet::new(&[
    "subject", "betreff", "objet", "asunto", "assunto", "oggetto", "onderwerp", "ämne", "emne", "тема", "主题",
]);
pub static TO_HEADERS: PrefixSet = PrefixSet::new(&[
    "to", "cc", "reply-to", "an", "à", "para", "a", "aan", "till", "кому", "收件人",
]);
