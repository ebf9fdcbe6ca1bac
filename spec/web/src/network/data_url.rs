//! The contents of a `data:` URL.
//!
//! <https://fetch.spec.whatwg.org/#data-url-processor>

use super::binding::decode;
use super::headers::is_token;
use crate::encoding;

/// The type and the bytes, or `None` if it is malformed. The URL must have been parsed.
pub(super) fn read(url: &str) -> Option<(String, Vec<u8>)> {
    let (mime, data) = url.strip_prefix("data:")?.split('#').next()?.split_once(',')?;
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(data).collect();
    let mime = mime.trim_ascii();
    let (mime, bytes) = match mime.rsplit_once(';').filter(|(_, last)| last.trim().eq_ignore_ascii_case("base64")) {
        Some((mime, _)) => (mime, encoding::from_base64(&decode(&bytes))?),
        None => (mime, bytes),
    };
    let mime = if mime.starts_with(';') { format!("text/plain{mime}") } else { mime.into() };
    Some((normalize(&mime).unwrap_or_else(|| "text/plain;charset=US-ASCII".into()), bytes))
}

/// Names in lower case, with no white space and no parameter that lacks a value.
fn normalize(mime: &str) -> Option<String> {
    let mut parts = mime.split(';').map(str::trim_ascii);
    let essence = parts.next()?.to_ascii_lowercase();
    essence.split_once('/').filter(|(kind, subtype)| is_token(kind) && is_token(subtype))?;
    let parameters = parts.filter_map(|it| it.split_once('=')).filter(|(name, it)| is_token(name) && !it.is_empty());
    Some(parameters.fold(essence, |all, (name, value)| format!("{all};{}={value}", name.to_ascii_lowercase())))
}
