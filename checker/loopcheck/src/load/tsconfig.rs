//! What `tsconfig.json`, and a runner's or a bundler's own settings, make a transpiler do with a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use loopcheck_script::{Fields, Jsx, JsxRuntime, Lowering, Transpiler};
use oxc_resolver::{CompilerOptions, ResolveOptions, Resolver, TsConfig, TsconfigDiscovery};
use serde::Deserialize;

use super::resolve::{BUILD_IT, describe, extension};

/// The first `target` that has class fields.
const YEAR_OF_FIELDS: u32 = 2022;

pub(super) struct Tsconfigs(Resolver);

/// What a configuration says of JSX. `spec/node/src/suite/jsx.ts` describes it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct JsxSettings {
    is_classic: Option<bool>,
    is_classic_by_default: Option<bool>,
    import_source: Option<String>,
    factory: Option<String>,
    fragment: Option<String>,
    inject: Option<String>,
    refusal: Option<String>,
}

impl Default for Tsconfigs {
    fn default() -> Self {
        Tsconfigs(Resolver::new(ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            ..ResolveOptions::default()
        }))
    }
}

impl Tsconfigs {
    /// Tests are often left out of `include`, and are compiled by the nearest one all the same.
    pub fn find(&self, file: &Path) -> Result<Option<Arc<TsConfig>>, String> {
        let named = |folder: &Path| ["tsconfig.json", "jsconfig.json"].map(|name| folder.join(name));
        let nearest = || file.ancestors().flat_map(named).find(|it| it.is_file());
        let found = self.0.find_tsconfig(file).ok().flatten().map(Ok);
        found.or_else(|| Some(self.0.resolve_tsconfig(nearest()?))).transpose().map_err(|error| describe(&error))
    }

    /// Node and a browser read none, so without a transpiler a broken one is no fault.
    pub fn of(&self, file: &Path) -> Option<Arc<TsConfig>> {
        self.find(file).ok().flatten()
    }

    /// Where `paths` and `baseUrl` say to look.
    pub fn paths_for(&self, file: &Path, specifier: &str) -> Vec<PathBuf> {
        self.of(file).map(|it| it.resolve_path_alias_or_base_url(specifier)).unwrap_or_default()
    }
}

/// Without a `lowering`, no particular transpiler is known to come between the file and the engine.
pub(super) fn transpiler(
    file: &Path,
    tsconfig: Option<&TsConfig>,
    lowering: Option<Lowering>,
    settings: &JsxSettings,
) -> Transpiler {
    let (none, ending) = (CompilerOptions::default(), extension(file));
    let options = tsconfig.map_or(&none, |it| &it.compiler_options);
    let (is_typescript, is_babel) = (ending.contains("ts"), lowering.is_some_and(Lowering::is_babel));
    // Vite looks at `tsconfig.json` only for TypeScript.
    let counts_for_jsx = !is_babel && (is_typescript || lowering != Some(Lowering::Vite));
    let jsx = (ending == "tsx" || !is_typescript).then(|| jsx(if counts_for_jsx { options } else { &none }, settings));
    if !is_typescript {
        return Transpiler { jsx, ..Transpiler::default() };
    }
    let has_fields = options.target.as_ref().map(|target| {
        let edition = target.to_ascii_lowercase().replace("es", "");
        edition == "next" || edition.parse().is_ok_and(|year: u32| year >= YEAR_OF_FIELDS)
    });
    let usually_defines = lowering.is_none_or(|it| it == Lowering::Esbuild);
    let has_legacy_decorators = options.experimental_decorators == Some(true);
    Transpiler {
        fields: match (is_babel, options.use_define_for_class_fields.or(has_fields).unwrap_or(usually_defines)) {
            (true, _) => Fields::DefinedIfSet,
            (false, true) => Fields::Defined,
            (false, false) => Fields::Assigned,
        },
        has_legacy_decorators,
        // esbuild has none.
        emits_metadata: has_legacy_decorators
            && options.emit_decorator_metadata == Some(true)
            && !matches!(lowering, Some(Lowering::Esbuild | Lowering::Vite)),
        has_strict_nulls: options.strict_null_checks.or(options.strict) == Some(true),
        keeps_imports: !is_babel && options.verbatim_module_syntax == Some(true),
        jsx,
        ..Transpiler::default()
    }
}

fn jsx(options: &CompilerOptions, settings: &JsxSettings) -> Jsx {
    let mode = options.jsx.as_deref().map(str::to_ascii_lowercase).unwrap_or_default();
    let of_tsconfig = (mode == "react" || mode.starts_with("react-jsx")).then_some(mode == "react");
    let is_classic = settings.is_classic.or(of_tsconfig).or(settings.is_classic_by_default);
    let import_source = settings.import_source.clone().or(options.jsx_import_source.clone());
    let is_left_to_another = mode == "preserve" && settings.is_classic.is_none();
    let of_another = import_source.as_ref().filter(|it| is_left_to_another && *it != "react").map(|source| {
        format!("JSX that `tsconfig.json` leaves to the compiler of `{source}` is not supported: {BUILD_IT}")
    });
    Jsx {
        runtime: is_classic.map(|it| if it { JsxRuntime::Classic } else { JsxRuntime::Automatic }),
        import_source,
        factory: settings.factory.clone().or(options.jsx_factory.clone()),
        fragment: settings.fragment.clone().or(options.jsx_fragment_factory.clone()),
        inject: settings.inject.clone(),
        refusal: settings.refusal.clone().or(of_another),
    }
}
