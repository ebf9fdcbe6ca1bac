//! <https://mimesniff.spec.whatwg.org/#javascript-mime-type>

const JAVASCRIPT: &str = "application/ecmascript application/javascript application/x-ecmascript \
    application/x-javascript text/ecmascript text/javascript text/javascript1.0 text/javascript1.1 text/javascript1.2 \
    text/javascript1.3 text/javascript1.4 text/javascript1.5 text/jscript text/livescript text/x-ecmascript \
    text/x-javascript";

/// The type must be in lower case, and have no parameters.
pub(crate) fn is_javascript(mime: &str) -> bool {
    JAVASCRIPT.split(' ').any(|known| known == mime)
}
