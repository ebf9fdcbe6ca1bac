//! Which file a test runner's module system finds. The runner says by which rules, in a [`Question`].

use std::collections::HashMap;

use oxc_resolver::{ResolveError, ResolveOptions, Resolver, TsconfigDiscovery};
use serde::Deserialize;
use serde_json::json;

use super::resolve::describe;
use crate::paths::{for_program, from_program};

/// `spec/node/src/suite/resolve.ts` asks it.
#[derive(Deserialize)]
struct Question {
    /// A file, which need not exist.
    from: String,
    request: String,
    rules: Rules,
}

#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
struct Rules {
    conditions: Vec<String>,
    extensions: Vec<String>,
    main_fields: Vec<String>,
    /// The names of the folders that hold packages, or their absolute paths.
    modules: Vec<String>,
    /// Whether `./a.js` may name `a.ts`.
    finds_typescript: bool,
    /// Whether the `paths` of `tsconfig.json` count.
    reads_tsconfig: bool,
    /// Whether the answer may be `node:` and a name.
    #[serde(default)]
    finds_built_ins: bool,
}

#[derive(Default)]
pub(super) struct Locator(HashMap<Rules, Resolver>);

fn options(rules: &Rules) -> ResolveOptions {
    let twins = [(".js", ".js .ts .tsx"), (".jsx", ".jsx .tsx"), (".mjs", ".mjs .mts"), (".cjs", ".cjs .cts")];
    let twins = twins.into_iter().filter(|_| rules.finds_typescript);
    ResolveOptions {
        condition_names: rules.conditions.clone(),
        extensions: rules.extensions.clone(),
        main_fields: rules.main_fields.clone(),
        modules: rules.modules.iter().map(|it| from_program(it).to_string_lossy().into()).collect(),
        extension_alias: twins.map(|(named, all)| (named.into(), all.split(' ').map(String::from).collect())).collect(),
        tsconfig: rules.reads_tsconfig.then_some(TsconfigDiscovery::Auto),
        node_path: false,
        builtin_modules: rules.finds_built_ins,
        ..ResolveOptions::default()
    }
}

impl Locator {
    /// The JSON of `{path}`, or of `{code, message}`.
    pub fn answer(&mut self, question: &str) -> String {
        let Question { from, request, rules } = match serde_json::from_str(question) {
            Ok(question) => question,
            Err(error) => return json!({ "code": "ERR_INVALID_ARG_VALUE", "message": error.to_string() }).to_string(),
        };
        let (from, request) = (from_program(&from), from_program(&request).to_string_lossy().into_owned());
        let resolver = self.0.entry(rules).or_insert_with_key(|rules| Resolver::new(options(rules)));
        let found = match resolver.options().tsconfig {
            Some(_) if from.is_absolute() && from.parent().is_some() => resolver.resolve_file(&from, &request),
            _ => resolver.resolve(from.parent().unwrap_or(&from), &request),
        };
        let answer = match found {
            Ok(found) => json!({ "path": for_program(&found.full_path()) }),
            Err(ResolveError::Builtin { resolved, .. }) => json!({ "path": resolved }),
            Err(error) => {
                let code = match error {
                    ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..) => "MODULE_NOT_FOUND",
                    ResolveError::PackagePathNotExported { .. } => "ERR_PACKAGE_PATH_NOT_EXPORTED",
                    ResolveError::PackageImportNotDefined(..) => "ERR_PACKAGE_IMPORT_NOT_DEFINED",
                    _ => "ERR_INVALID_PACKAGE_CONFIG",
                };
                json!({ "code": code, "message": describe(&error) })
            }
        };
        answer.to_string()
    }
}
