//! What `tsconfig.json` makes a test runner's transpiler do with a file.

use std::path::Path;

use loopcheck_script::{Fields, Lowering, Transpiler};
use oxc_resolver::{CompilerOptions, ResolveOptions, Resolver, TsconfigDiscovery};

/// The first `target` that has class fields.
const YEAR_OF_FIELDS: u32 = 2022;

pub(super) struct Tsconfigs(Resolver);

impl Default for Tsconfigs {
    fn default() -> Self {
        Tsconfigs(Resolver::new(ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            ..ResolveOptions::default()
        }))
    }
}

impl Tsconfigs {
    pub fn transpiler(&self, file: &Path, lowering: Lowering) -> Transpiler {
        // Tests are often left out of `include`, and are compiled by the nearest one all the same.
        let nearest = || file.ancestors().map(|it| it.join("tsconfig.json")).find(|it| it.is_file());
        let found = self.0.find_tsconfig(file).ok().flatten().or_else(|| self.0.resolve_tsconfig(nearest()?).ok());
        let none = CompilerOptions::default();
        let options = found.as_ref().map_or(&none, |it| &it.compiler_options);
        let has_fields = options.target.as_ref().map(|target| {
            let edition = target.to_ascii_lowercase().replace("es", "");
            edition == "next" || edition.parse().is_ok_and(|year: u32| year >= YEAR_OF_FIELDS)
        });
        let defines = options.use_define_for_class_fields.or(has_fields).unwrap_or(lowering == Lowering::Esbuild);
        let has_decorators = options.experimental_decorators == Some(true);
        Transpiler {
            fields: match (lowering.is_babel(), defines) {
                (true, _) => Fields::DefinedIfSet,
                (false, true) => Fields::Defined,
                (false, false) => Fields::Assigned,
            },
            has_decorators,
            // esbuild has none.
            emits_metadata: has_decorators
                && options.emit_decorator_metadata == Some(true)
                && (lowering.is_babel() || lowering == Lowering::TypeScript),
            has_strict_nulls: options.strict_null_checks.or(options.strict) == Some(true),
        }
    }
}
