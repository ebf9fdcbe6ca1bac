//! The parts of a URL that no answer depends on. Unless there is a server, only the response shows them, and so they need
//! be no part of a state until the program reads that.

use loopcheck_script::{ANY_NUMBER, Value, Vm};
use url::Url;

use super::exchange::parsed;
use super::{server, url::resolve};
use crate::surroundings::surroundings;

/// [`ANY_NUMBER`] in a parsed path.
const HOLE: &str = "%EF%B7%90";

/// A URL that gets the same answers, and the real one as a string that the state leaves out.
pub(super) fn split(vm: &mut Vm, input: Value) -> Option<(Value, Value)> {
    let (text, template, origin) = match (vm.text_with_numbers(input), input) {
        (Some(known), _) => known,
        (None, Value::String(text)) if let Some(origin) = vm.anonymous_origin() => {
            let (text, drifts) = vm.hushed(|vm| vm.text(text).to_string());
            drifts.is_none().then(|| (text.clone(), text, origin))?
        }
        _ => return None,
    };
    let whole = resolve(vm, &text).filter(|it| is_plain(it) && !server::is_reachable(vm))?;
    let stand_in = if origin.is_anonymous() { without_names(vm, &template)? } else { up_to_query(&template)? };
    Some((vm.string(stand_in), vm.vague_string(whole.as_str().into(), origin)))
}

fn is_plain(url: &Url) -> bool {
    ["http", "https"].contains(&url.scheme())
        && url.fragment().is_none()
        && url.username().is_empty()
        && url.password().is_none()
}

/// A heartbeat's URL often has a counter or the time in its query.
fn up_to_query(template: &str) -> Option<String> {
    template.split_once('?').filter(|(start, _)| !start.contains(ANY_NUMBER)).map(|(start, _)| format!("{start}?"))
}

/// Its origin, and its path if a `@respond` has that.
fn without_names(vm: &mut Vm, template: &str) -> Option<String> {
    // After a slash no number can make a scheme, and the parser lets no hole into a host or a port.
    template.split_once(ANY_NUMBER).is_none_or(|(start, _)| start.contains('/')).then_some(())?;
    let mut url = resolve(vm, template).filter(is_plain)?;
    url.set_query(None);
    let paths = Vec::from_iter(surroundings(vm).responses.iter().map(|it| parsed(&it.path).path().to_owned()));
    match url.path().split_once(HOLE) {
        None if paths.iter().any(|path| path == url.path()) => {}
        Some((start, _)) if paths.iter().any(|path| path.starts_with(start)) => return None,
        _ if paths.iter().any(|path| path.contains(HOLE)) => return None,
        _ => url.set_path(HOLE),
    }
    Some(url.into())
}
