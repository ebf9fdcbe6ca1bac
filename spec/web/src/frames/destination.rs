//! Which page the attributes of an `iframe` name.
//!
//! <https://html.spec.whatwg.org/multipage/iframe-embed-object.html#process-the-iframe-attributes>

use loopcheck_script::{JsResult, Ref, Specifier, Via, Vm};
use url::Url;

use crate::dom::{attributes, node};
use crate::history;
use crate::network::{self, Prospect, object_url};
use crate::surroundings::ORIGIN;
use crate::surroundings::origin::{Origin, origin};

/// The loader is asked for a frame's page as for a worker's script: by this and a path. If the page is no file, a line
/// break and its text follow, and the path is what its URLs count from.
pub const PAGE_OF_FRAME: &str = "\0frame ";

pub(super) const BLANK: &str = "about:blank";
pub(super) const SRCDOC: &str = "about:srcdoc";

#[derive(Clone, Debug, Hash)]
pub(super) struct Destination {
    pub url: String,
    /// `None` is a new opaque one.
    pub origin: Option<Origin>,
    /// Its own frames have opaque origins too.
    pub is_sandboxed: bool,
    /// The source that its agent starts with. A page that runs no script needs none.
    pub entry: Option<u32>,
    /// `None` where engines differ, or a policy decides.
    pub referrer: Option<String>,
}

/// Whether a `sandbox` attribute withholds this.
fn forbids(vm: &Vm, element: Ref, token: &str) -> bool {
    let allows = |tokens: String| tokens.split_ascii_whitespace().any(|it| it.eq_ignore_ascii_case(token));
    attributes::get(vm, element, "sandbox").is_some_and(|tokens| !allows(tokens))
}

impl Destination {
    pub fn of(vm: &mut Vm, element: Ref, is_in_sandbox: bool) -> JsResult<Self> {
        let (base, srcdoc) = (history::base(vm), attributes::get(vm, element, "srcdoc"));
        let src = attributes::get(vm, element, "src").filter(|src| !src.is_empty() && srcdoc.is_none());
        let url = src.and_then(|src| base.join(&src).ok()).filter(|url| url.scheme() != "about");
        let is_sandboxed = is_in_sandbox || forbids(vm, element, "allow-same-origin");
        let own = url.as_ref().map_or_else(|| Some(origin(vm)), Origin::of_url).filter(|_| !is_sandboxed);
        let referrer = url.as_ref().and_then(|url| referrer(vm, element, url));
        let (address, page) = match (url, srcdoc) {
            (_, Some(text)) => (SRCDOC.into(), Some(format!("{}\n{text}", base.path()))),
            (Some(url), _) => (url.to_string(), Some(page_at(vm, element, &url)?)),
            (None, None) => (BLANK.into(), None),
        };
        let mut entry = None;
        if let Some(page) = page.filter(|_| !forbids(vm, element, "allow-scripts")) {
            let specifier = Specifier { text: format!("{PAGE_OF_FRAME}{page}"), via: Via::Worker };
            entry = vm.resolution(vm.main_source(), specifier)?;
        }
        Ok(Destination { url: address, origin: own, is_sandboxed, entry, referrer })
    }
}

/// By the default policy: the parent's URL for its own origin, and only that origin for another.
fn referrer(vm: &mut Vm, element: Ref, url: &Url) -> Option<String> {
    let is_policy = |vm: &Vm, it| node::is(vm, it, "meta") && attributes::equals(vm, it, "name", "referrer");
    let has_policy = attributes::has(vm, element, "referrerpolicy")
        || !matches!(node::find(vm, node::document(vm), is_policy), Ok(None));
    let mut own = history::address(vm);
    own.set_fragment(None);
    let is_plain = !has_policy && own.scheme() == "http" && url.scheme().starts_with("http");
    let from = Origin::of_url(&own).filter(|from| is_plain && *from == origin(vm))?;
    Some(if own.origin() == url.origin() { own.into() } else { format!("{}/", from.serialized()) })
}

fn page_at(vm: &mut Vm, element: Ref, url: &Url) -> JsResult<String> {
    if object_url::is_in_memory(url.as_str()) {
        let page = object_url::contents(vm, url.as_str())?.filter(|(mime, _)| mime.starts_with("text/html"));
        let (_, bytes) = page.ok_or_else(|| vm.unsupported("a frame whose `blob:` or `data:` URL holds no HTML"))?;
        return Ok(format!("/\n{}", String::from_utf8_lossy(&bytes)));
    } else if !["http", "https"].contains(&url.scheme()) {
        return Err(vm.unsupported(format!("a frame with a `{}:` URL", url.scheme())));
    } else if attributes::equals(vm, element, "loading", "lazy") {
        return Err(vm.unsupported("a frame with `loading=lazy`"));
    } else if network::prospect(vm, url.as_str()) != Prospect::Unscripted {
        return Err(vm.unsupported("a frame whose page `@respond` gives"));
    }
    let (path, site) = (url.path(), url.origin().ascii_serialization());
    if site != ORIGIN {
        vm.assume(&format!("The page at {site}{path} is the file of that path beside the program."));
    }
    Ok(path.into())
}
