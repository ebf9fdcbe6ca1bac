//! What a project has set its build to do with a file, which the compiler does in its place.

/// What becomes of TypeScript's class fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fields {
    /// They are JavaScript's.
    #[default]
    Defined,
    /// The same, but one without a value is only a type.
    DefinedIfSet,
    /// One with a value is assigned, as it is without `useDefineForClassFields`.
    Assigned,
}

#[derive(Clone, Debug, Default)]
pub struct Transpiler {
    pub fields: Fields,
    /// `experimentalDecorators`. Without it, decorators are the standard ones.
    pub has_legacy_decorators: bool,
    /// `emitDecoratorMetadata`.
    pub emits_metadata: bool,
    /// `strictNullChecks`, by which the metadata of a union goes.
    pub has_strict_nulls: bool,
    /// `verbatimModuleSyntax`: only what is marked as a type is dropped from an import.
    pub keeps_imports: bool,
    /// `None` if the file may have none.
    pub jsx: Option<Jsx>,
    /// The JSON of `import.meta.env`.
    pub environment: Option<String>,
    /// A module that an ES module imports before all others.
    pub prelude: Option<&'static str>,
}

impl Transpiler {
    pub const NONE: &'static Self = &Transpiler {
        fields: Fields::Defined,
        has_legacy_decorators: false,
        emits_metadata: false,
        has_strict_nulls: false,
        keeps_imports: false,
        jsx: None,
        environment: None,
        prelude: None,
    };
}

/// What is left open here has its usual value. A file's own pragmas come first.
#[derive(Clone, Debug, Default)]
pub struct Jsx {
    /// Without one, the runtime is the classic one if the file has the factory's name in scope.
    pub runtime: Option<JsxRuntime>,
    pub import_source: Option<String>,
    pub factory: Option<String>,
    pub fragment: Option<String>,
    /// Imports to add to a file that has JSX.
    pub inject: Option<String>,
    /// The project's JSX means something else, which is refused in these words.
    pub refusal: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsxRuntime {
    Classic,
    Automatic,
}
