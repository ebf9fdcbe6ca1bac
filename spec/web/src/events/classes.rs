//! The subclasses of `Event`, as a table. A new one needs only a row.

use loopcheck_script::{JsResult, Value, Vm, intrinsics};

use self::Kind::*;
use super::target;
use crate::surroundings::simulator::simulator;

pub(super) struct Class {
    pub name: &'static str,
    pub parent: Option<&'static str>,
    /// Its own attributes, in alphabetical order, which is how Web IDL reads a dictionary.
    pub members: &'static [(&'static str, Kind)],
    /// The members that its `init…` method takes, after the type and the two flags.
    pub legacy_init: Option<&'static str>,
    /// Attributes that repeat a member.
    pub aliases: &'static [(&'static str, &'static str)],
    pub missing: &'static str,
}

/// A member's type, which also gives its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Any,
    AnyOrNull,
    Flag,
    /// A flag that only `getModifierState` shows.
    Modifier,
    Text,
    TextOrNull,
    Short,
    Long,
    Unsigned,
    Double(i8),
    TargetOrNull,
    WindowOrNull,
    /// With the class of the record.
    RecordOrNull(&'static str),
    /// An array stands for a `TouchList`, as in jsdom.
    Touches,
    Ports,
    RequiredObject,
    RequiredPriority,
}

const fn class(name: &'static str, parent: &'static str, members: &'static [(&'static str, Kind)]) -> Class {
    Class { name, parent: Some(parent), members, legacy_init: None, aliases: &[], missing: "" }
}

/// A parent comes before its children.
pub(super) const CLASSES: &[Class] = &[
    Class { parent: None, legacy_init: Some(""), ..class("Event", "", &[]) },
    Class { legacy_init: Some("detail"), ..class("CustomEvent", "Event", &[("detail", AnyOrNull)]) },
    class(
        "ErrorEvent",
        "Event",
        &[("colno", Unsigned), ("error", Any), ("filename", Text), ("lineno", Unsigned), ("message", Text)],
    ),
    Class {
        legacy_init: Some("data origin lastEventId source ports"),
        missing: "userActivation",
        ..class(
            "MessageEvent",
            "Event",
            &[("data", AnyOrNull), ("lastEventId", Text), ("origin", Text), ("ports", Ports), ("source", TargetOrNull)],
        )
    },
    class("PromiseRejectionEvent", "Event", &[("promise", RequiredObject), ("reason", Any)]),
    class("ProgressEvent", "Event", &[("lengthComputable", Flag), ("loaded", Double(0)), ("total", Double(0))]),
    class("SubmitEvent", "Event", &[("submitter", TargetOrNull)]),
    class("ToggleEvent", "Event", &[("newState", Text), ("oldState", Text), ("source", TargetOrNull)]),
    class("PageTransitionEvent", "Event", &[("persisted", Flag)]),
    class("TaskPriorityChangeEvent", "Event", &[("previousPriority", RequiredPriority)]),
    class("HashChangeEvent", "Event", &[("newURL", Text), ("oldURL", Text)]),
    class("PopStateEvent", "Event", &[("hasUAVisualTransition", Flag), ("state", AnyOrNull)]),
    class("ClipboardEvent", "Event", &[("clipboardData", RecordOrNull("DataTransfer"))]),
    class("CommandEvent", "Event", &[("command", Text), ("source", TargetOrNull)]),
    class("FormDataEvent", "Event", &[("formData", RequiredObject)]),
    class("MediaQueryListEvent", "Event", &[("matches", Flag), ("media", Text)]),
    Class {
        legacy_init: Some("key oldValue newValue url storageArea"),
        ..class(
            "StorageEvent",
            "Event",
            &[
                ("key", TextOrNull),
                ("newValue", TextOrNull),
                ("oldValue", TextOrNull),
                ("storageArea", AnyOrNull),
                ("url", Text),
            ],
        )
    },
    class("CloseEvent", "Event", &[("code", Unsigned), ("reason", Text), ("wasClean", Flag)]),
    class("AnimationEvent", "Event", &[("animationName", Text), ("elapsedTime", Double(0)), ("pseudoElement", Text)]),
    class("TransitionEvent", "Event", &[("elapsedTime", Double(0)), ("propertyName", Text), ("pseudoElement", Text)]),
    Class {
        legacy_init: Some("view detail"),
        missing: "sourceCapabilities",
        ..class("UIEvent", "Event", &[("detail", Long), ("view", WindowOrNull), ("which", Unsigned)])
    },
    class("FocusEvent", "UIEvent", &[("relatedTarget", TargetOrNull)]),
    Class { legacy_init: Some("view data"), ..class("CompositionEvent", "UIEvent", &[("data", Text)]) },
    class(
        "InputEvent",
        "UIEvent",
        &[
            ("data", TextOrNull),
            ("dataTransfer", RecordOrNull("DataTransfer")),
            ("inputType", Text),
            ("isComposing", Flag),
        ],
    ),
    class(
        "TouchEvent",
        "UIEvent",
        &[
            ("altKey", Flag),
            ("changedTouches", Touches),
            ("ctrlKey", Flag),
            ("metaKey", Flag),
            ("shiftKey", Flag),
            ("targetTouches", Touches),
            ("touches", Touches),
        ],
    ),
    Class {
        legacy_init: Some("view key location ctrlKey altKey shiftKey metaKey"),
        ..class(
            "KeyboardEvent",
            "UIEvent",
            &[
                ("altKey", Flag),
                ("charCode", Unsigned),
                ("code", Text),
                ("ctrlKey", Flag),
                ("isComposing", Flag),
                ("key", Text),
                ("keyCode", Unsigned),
                ("location", Unsigned),
                ("metaKey", Flag),
                ("modifierAltGraph", Modifier),
                ("modifierCapsLock", Modifier),
                ("modifierNumLock", Modifier),
                ("repeat", Flag),
                ("shiftKey", Flag),
            ],
        )
    },
    Class {
        legacy_init: Some(
            "view detail screenX screenY clientX clientY ctrlKey altKey shiftKey metaKey button relatedTarget",
        ),
        // Nothing scrolls, so the page's origin is the viewport's.
        aliases: &[("x", "clientX"), ("y", "clientY"), ("pageX", "clientX"), ("pageY", "clientY")],
        missing: "offsetX offsetY layerX layerY",
        ..class(
            "MouseEvent",
            "UIEvent",
            &[
                ("altKey", Flag),
                ("button", Short),
                ("buttons", Unsigned),
                ("clientX", Long),
                ("clientY", Long),
                ("ctrlKey", Flag),
                ("metaKey", Flag),
                ("modifierAltGraph", Modifier),
                ("modifierCapsLock", Modifier),
                ("modifierNumLock", Modifier),
                ("movementX", Long),
                ("movementY", Long),
                ("relatedTarget", TargetOrNull),
                ("screenX", Long),
                ("screenY", Long),
                ("shiftKey", Flag),
            ],
        )
    },
    class("DragEvent", "MouseEvent", &[("dataTransfer", RecordOrNull("DataTransfer"))]),
    Class {
        missing: "wheelDelta wheelDeltaX wheelDeltaY",
        ..class(
            "WheelEvent",
            "MouseEvent",
            &[("deltaMode", Unsigned), ("deltaX", Double(0)), ("deltaY", Double(0)), ("deltaZ", Double(0))],
        )
    },
    Class {
        missing: "altitudeAngle azimuthAngle getCoalescedEvents getPredictedEvents persistentDeviceId",
        ..class(
            "PointerEvent",
            "MouseEvent",
            &[
                ("height", Double(1)),
                ("isPrimary", Flag),
                ("pointerId", Long),
                ("pointerType", Text),
                ("pressure", Double(0)),
                ("tangentialPressure", Double(0)),
                ("tiltX", Long),
                ("tiltY", Long),
                ("twist", Long),
                ("width", Double(1)),
            ],
        )
    },
];

/// Each class's constants, which count from 0.
pub(super) const CONSTANTS: [(&str, &str); 3] = [
    ("Event", "NONE CAPTURING_PHASE AT_TARGET BUBBLING_PHASE"),
    ("KeyboardEvent", "DOM_KEY_LOCATION_STANDARD DOM_KEY_LOCATION_LEFT DOM_KEY_LOCATION_RIGHT DOM_KEY_LOCATION_NUMPAD"),
    ("WheelEvent", "DOM_DELTA_PIXEL DOM_DELTA_LINE DOM_DELTA_PAGE"),
];

pub(super) fn index_of(name: &str) -> usize {
    CLASSES.iter().position(|class| class.name == name).expect("the host names only classes of the table")
}

impl Class {
    /// Itself, and then its ancestors.
    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Class> {
        std::iter::successors(Some(self), |class| class.parent.map(|parent| &CLASSES[index_of(parent)]))
    }

    /// The inherited members first, so that each has the same place in every subclass.
    pub fn all_members(&'static self) -> Vec<(&'static str, Kind)> {
        let lineage: Vec<_> = self.lineage().collect();
        lineage.into_iter().rev().flat_map(|class| class.members).copied().collect()
    }
}

impl Kind {
    pub fn is_required(self) -> bool {
        matches!(self, RequiredObject | RequiredPriority)
    }

    pub fn default(self, vm: &mut Vm) -> Value {
        match self {
            // An empty list of ports is made when it is first read.
            Any | Ports | RequiredObject | RequiredPriority => Value::Undefined,
            AnyOrNull | TextOrNull | TargetOrNull | WindowOrNull | RecordOrNull(_) => Value::Null,
            Touches => vm.new_array(Vec::new()).into(),
            Flag | Modifier => false.into(),
            Text => vm.string(""),
            Short | Long | Unsigned => 0.into(),
            Double(default) => f64::from(default).into(),
        }
    }

    /// Web IDL's conversion of what the program gave for the member `name`.
    pub fn convert(self, vm: &mut Vm, name: &str, value: Value) -> JsResult {
        let converted = match self {
            _ if value.is_undefined() => (!self.is_required()).then(|| self.default(vm)),
            TextOrNull | TargetOrNull | WindowOrNull | RecordOrNull(_) if value.is_nullish() => Some(Value::Null),
            // A simulator takes any object.
            RecordOrNull(_) if simulator(vm).is_some() => Some(value),
            RecordOrNull(class) => vm.as_record(value, class).map(Value::from),
            Touches => Some(vm.iterable_to_list(value).map(|touches| vm.new_array(touches))?.into()),
            Any | AnyOrNull => Some(value),
            Flag | Modifier => Some(vm.to_boolean(value).into()),
            Text | TextOrNull => Some(vm.to_string(value).map(|text| vm.string(text))?),
            Short => Some(i32::from(vm.to_int32(value)? as i16).into()),
            Long => Some(vm.to_int32(value)?.into()),
            Unsigned => Some(vm.to_uint32(value)?.into()),
            Double(_) => Some(vm.to_number(value)?).filter(|number| number.is_finite()).map(Value::from),
            TargetOrNull => target::as_target(vm, value).map(Value::from),
            WindowOrNull => Some(value).filter(|&value| value == intrinsics::GLOBAL.into()),
            RequiredObject => Some(value).filter(|value| value.is_object()),
            RequiredPriority => {
                let priority = vm.to_text(value)?;
                ["user-blocking", "user-visible", "background"]
                    .contains(&priority.as_str())
                    .then(|| vm.string(priority))
            }
            Ports if value.is_object() => {
                let ports = vm.iterable_to_list(value)?;
                let are_ports = ports.iter().all(|&port| vm.as_record(port, "MessagePort").is_some());
                are_ports.then(|| vm.new_array(ports).into())
            }
            Ports => None,
        };
        converted.ok_or_else(|| vm.type_error(format!("The event's '{name}' is missing, or is of the wrong type.")))
    }
}
