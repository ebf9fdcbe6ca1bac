//! Where Node's `TextDecoder` departs from a browser's.

use loopcheck_host::{Api, host_of};
use loopcheck_script::{Abrupt, ErrorKind};
use loopcheck_web::encoding::Dialect;

use crate::internal::coded_error;

pub(crate) const API: Api = Api::new(|vm| {
    host_of(vm).settings_mut::<Dialect>().invalid_data = |vm| {
        let message = "The encoded data was not valid for encoding utf-8";
        Abrupt::Throw(coded_error(vm, ErrorKind::Type, "ERR_ENCODING_INVALID_ENCODED_DATA", message))
    };
});
