//! Patterns for function names and paths: `*` is any run of characters, and `?` is any one.

use std::collections::HashSet;

/// Whether `pattern` matches all of `items`, where a star stands for any run of them.
fn matches_run<P, T>(pattern: &[P], items: &[T], is_star: impl Fn(&P) -> bool, fits: impl Fn(&P, &T) -> bool) -> bool {
    let mut next = 0;
    let mut item = 0;
    // The positions after the latest star, in the pattern and in the items. On a mismatch that star takes one more
    // item. An earlier star never needs to, so the time is at most the product of the two lengths.
    let mut retry = None;
    while item < items.len() {
        match (pattern.get(next), retry) {
            (Some(part), _) if is_star(part) => {
                next += 1;
                retry = Some((next, item));
            }
            (Some(part), _) if fits(part, &items[item]) => {
                next += 1;
                item += 1;
            }
            (_, Some((after_star, taken))) => {
                next = after_star;
                item = taken + 1;
                retry = Some((next, item));
            }
            (_, None) => return false,
        }
    }
    pattern[next..].iter().all(is_star)
}

/// Whether a pattern matches the whole of a name.
pub fn matches_name(pattern: &str, name: &str) -> bool {
    if is_literal(pattern) {
        return pattern == name;
    }
    let pattern: Vec<char> = pattern.chars().collect();
    let name: Vec<char> = name.chars().collect();
    matches_run(&pattern, &name, |&part| part == '*', |&part, &letter| part == '?' || part == letter)
}

/// Matches as `.gitignore` does: `**` spans directories, a pattern with no inner `/` applies at
/// any depth, and one that matches a directory matches everything in it.
pub(crate) fn matches_path(pattern: &str, path: &str) -> bool {
    fn parts(path: &str) -> impl Iterator<Item = &str> {
        path.split('/').filter(|part| !matches!(*part, "" | "."))
    }
    let any_depth = (!pattern.trim_end_matches('/').contains('/')).then_some("**");
    let pattern: Vec<&str> = any_depth.into_iter().chain(parts(pattern)).chain(["**"]).collect();
    let path: Vec<&str> = parts(path).collect();
    matches_run(&pattern, &path, |&part| part == "**", |part, name| matches_name(part, name))
}

/// Says so if a pattern would match one of the candidates but for its case.
pub(crate) fn case_hint(pattern: &str, candidates: &[&str], matches: fn(&str, &str) -> bool) -> Option<String> {
    let pattern = pattern.to_lowercase();
    let found = candidates.iter().find(|candidate| matches(&pattern, &candidate.to_lowercase()))?;
    Some(format!("did you mean `{found}`? The glob misses it only by case"))
}

/// The last part of a `/`-separated path.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn is_literal(pattern: &str) -> bool {
    !pattern.contains(['*', '?'])
}

/// Name patterns, of which thousands may be literal.
pub(crate) struct NameSet<'a> {
    literal: HashSet<&'a str>,
    wild: Vec<&'a str>,
}

impl<'a> NameSet<'a> {
    pub fn new(patterns: &'a [String]) -> Self {
        let mut set = Self { literal: HashSet::new(), wild: Vec::new() };
        for pattern in patterns {
            if is_literal(pattern) {
                set.literal.insert(pattern);
            } else {
                set.wild.push(pattern);
            }
        }
        set
    }

    pub fn is_empty(&self) -> bool {
        self.literal.is_empty() && self.wild.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.literal.contains(name) || self.wild.iter().any(|pattern| matches_name(pattern, name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names() {
        for (pattern, name) in [("*", ""), ("a*b*c", "abxbc"), ("gr??e", "größe"), ("f<a[2]>", "f<a[2]>")] {
            assert!(matches_name(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in [("a", "ab"), ("a*b", "abc"), ("?", ""), ("A", "a")] {
            assert!(!matches_name(pattern, name), "{pattern} {name}");
        }
        assert!(!matches_name(&"*a".repeat(200), &("a".repeat(300) + "b")));
    }

    #[test]
    fn paths() {
        for pattern in ["*.ll", "old", "old/", "gpu/old", "./gpu/*/a.ll", "**/a.ll", "gpu/**", "gpu/**/old/a.ll"] {
            assert!(matches_path(pattern, "gpu/old/a.ll"), "{pattern}");
        }
        for pattern in ["*.air", "ol", "/old", "old/a.ll", "gpu/*.ll"] {
            assert!(!matches_path(pattern, "gpu/old/a.ll"), "{pattern}");
        }
    }
}
