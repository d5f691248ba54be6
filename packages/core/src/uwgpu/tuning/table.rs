// Tuned configurations, written by µwgpu. To change them, tune again.

#[allow(dead_code)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(&'a str),
}

pub type Settings<'a> = &'a [(&'a str, Value<'a>)];

/// With wgpu, `name` is that of `adapter.get_info()`. Leave what is not known empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adapter<'a> {
    pub name: &'a str,
    pub vendor: &'a str,
    pub architecture: &'a str,
    pub backend: &'a str,
}

#[allow(dead_code)]
#[derive(Debug)]
pub struct Entry {
    pub benchmark: &'static str,
    /// `None` for a fallback, which serves the devices that were not tuned.
    pub device: Option<&'static str>,
    pub adapter: Adapter<'static>,
    pub problem: Settings<'static>,
    pub config: Settings<'static>,
    /// What was measured, in the benchmark's unit.
    pub value: f64,
    /// The tuned devices on which a fallback was not measured.
    pub not_measured_on: &'static [&'static str],
}

#[rustfmt::skip]
pub static ENTRIES: &[Entry] = &[
    /* entries */
];

/// The entry for an adapter: that of its model, or else of its architecture, or else the
/// fallback. Among those it has the nearest problem, and words must be equal.
#[allow(dead_code)]
pub fn lookup(benchmark: &str, adapter: &Adapter, problem: Settings) -> Option<&'static Entry> {
    ENTRIES
        .iter()
        .filter(|entry| entry.benchmark == benchmark)
        .filter_map(|entry| Some((entry, entry.fit(adapter)?, entry.gap(problem)?)))
        .min_by(|a, b| b.1.cmp(&a.1).then(a.2.total_cmp(&b.2)))
        .map(|(entry, _, _)| entry)
}

#[allow(dead_code)]
impl Entry {
    /// One value of the configuration.
    pub fn get(&self, name: &str) -> Option<Value<'static>> {
        find(self.config, name)
    }

    /// Higher is closer; `None` is another device's entry.
    fn fit(&self, theirs: &Adapter) -> Option<u8> {
        let same = |a: &str, b: &str| !a.is_empty() && a.eq_ignore_ascii_case(b);
        let ours = &self.adapter;
        let backend = same(ours.backend, theirs.backend) as u8;
        match self.device {
            None => Some(1),
            Some(device) if same(ours.name, theirs.name) || same(device, theirs.name) => {
                Some(4 + backend)
            }
            _ if !same(ours.vendor, theirs.vendor) => None,
            _ => same(ours.architecture, theirs.architecture).then_some(2 + backend),
        }
    }

    /// Sizes count by their ratio. `None` if a word differs.
    fn gap(&self, asked: Settings) -> Option<f64> {
        let number = |value| match value {
            Value::Int(whole) => Some(whole as f64),
            Value::Float(real) => Some(real),
            _ => None,
        };
        let mut gap = 0.0;
        for &(name, ours) in self.problem {
            let theirs = find(asked, name).unwrap_or(ours);
            match (number(ours), number(theirs)) {
                (Some(a), Some(b)) => gap += (a.asinh() - b.asinh()).abs(),
                _ if ours != theirs => return None,
                _ => {}
            }
        }
        Some(gap)
    }
}

fn find<'a>(settings: Settings<'a>, name: &str) -> Option<Value<'a>> {
    settings.iter().find(|pair| pair.0 == name).map(|pair| pair.1)
}
