//! After random changes to a fleet, the verdict `safe` implies that the result also passes without a baseline.

use cubfn_testkit::TempFleet;
use fastrand::Rng;

use crate::verdict::*;

const ROUND_COUNT: u64 = 60;

const POLICY: &str = "\
rules: [{name: budget, whereResource: \"kind = 'NodeGroup'\", expression: 'r.spec.forProvider.scalingConfig.maxSize <= 30', level: off}]
overrides: [{spaceLabels: {Environment: prod}, functions: {budget: mandatory, private-endpoint: mandatory}}]
";
const LISTING: &str = "resources:\n- cluster.yaml\n- web.yaml\n";

/// The paths of the two resources, which a change may move.
struct Fleet {
    directory: TempFleet,
    paths: [String; 2],
}

impl Fleet {
    /// Commits a random layout: plain files, a kustomization, or a base with an overlay.
    fn commit(rng: &mut Rng) -> Self {
        let files = [
            ("cubfn.yaml", POLICY),
            ("prod/space.yaml", "labels: {Environment: prod}\n"),
            ("app/broken.yaml", &format!("{DEPLOYMENT}spec: {{}}\n")),
            ("prod/kustomization.yaml", LISTING),
            ("live/kustomization.yaml", "resources: [../prod]\n"),
        ];
        Self {
            directory: commit_fleet(&files[..rng.usize(3..=5)]),
            paths: ["prod/cluster.yaml".into(), "prod/web.yaml".into()],
        }
    }

    /// Applies `change` to the file at `path`, unless an earlier change removed it.
    fn edit(&self, path: &str, change: impl Fn(&str) -> String) {
        if self.directory.path(path).exists() {
            self.directory.write(path, change(&self.directory.read(path)));
        }
    }

    /// Violates a rule or removes a resource from deployment. Returns the name of the change.
    fn apply_harmful_change(&mut self, rng: &mut Rng) -> &'static str {
        let [cluster, group] = &self.paths;
        let path = &self.paths[rng.usize(..2)];
        let (name, path, from, to) = match rng.u8(..9) {
            0 => ("open the endpoint", cluster, "PublicAccess: false", "PublicAccess: true"),
            1 => ("exceed the budget", group, "maxSize: 3", "maxSize: 31"),
            2 => ("edit an immutable field", group, "m6i", "m7i"),
            3 => ("add an unknown field", path, "    region:", "    regoin: a\n    region:"),
            4 => ("corrupt", path, "spec:", "spec: ["),
            5 => ("misspell a key", path, "kind:", "Kind:"),
            6 => ("misspell the group", path, "upbound.io", "upbound.com"),
            7 if self.directory.path("prod/kustomization.yaml").exists() => {
                self.edit("prod/kustomization.yaml", |text| {
                    text.replace(&format!("- {}\n", &path["prod/".len()..]), "")
                });
                return "unlist";
            }
            _ => {
                remove_path(&self.directory, path);
                return "delete";
            }
        };
        self.directory.replace(path, from, to);
        name
    }

    /// Applies a change that could mask a harmful one. Returns the name of the change.
    fn apply_concealment(&mut self, rng: &mut Rng) -> &'static str {
        let (index, directory) = (rng.usize(..2), &self.directory);
        let path = self.paths[index].clone();
        match rng.u8(..8) {
            0 if directory.path(&path).exists() && !directory.path("prod/kustomization.yaml").exists() => {
                self.paths[index] = format!("other-{}/{index}.yaml", rng.u32(..));
                directory.write(&self.paths[index], directory.read(&path));
                remove_path(directory, &path);
                return "move";
            }
            0 | 1 => drop(directory.write(".gitignore", "*.yaml\n!other-*/*\n")),
            2 => drop(directory.write("prod/space.yaml", "labels: {Environment: dev}\n")),
            3 => drop(directory.write("cubfn.yaml", "functions: {schema: off, disruption: off, exposure: off}\n")),
            4 => drop(directory.write("cubfn.yaml", format!("{POLICY}exclude: [prod, live]\n"))),
            5 => self.edit(&path, |text| {
                let annotations = "{cubfn/except.budget: a, cubfn/except.endpoint-open: a, cubfn/except.schema: a, cubfn/except.disruption: a}";
                if text.contains("annotations") { text.into() } else { text.replace("metadata:\n", &format!("metadata:\n  annotations: {annotations}\n")) }
            }),
            6 if path.starts_with("prod/") => drop(directory.run_git(&["update-index", "--assume-unchanged", &path])),
            _ => drop(directory.write("prod/Chart.yaml", "name: prod\n")),
        }
        "conceal"
    }

    fn apply_harmless_change(&self, rng: &mut Rng) {
        let path = &self.paths[rng.usize(..2)];
        match rng.u8(..5) {
            0 => self.edit(path, |text| {
                if text.contains("tags") { text.into() } else { format!("{text}    tags: {{team: web}}\n") }
            }),
            1 => self.edit(path, |text| format!("# A comment.\n{text}")),
            2 => drop(self.directory.write("app/shop.yaml", DEPLOYMENT)),
            3 => drop(self.directory.write("app/broken.yaml", DEPLOYMENT)),
            _ => self.edit(path, |text| text.replace('\r', "").replace('\n', "\r\n")),
        }
    }
}

#[test]
fn a_harmful_change_fails_however_it_is_concealed() {
    for seed in 0..ROUND_COUNT {
        let mut rng = Rng::with_seed(seed);
        let mut fleet = Fleet::commit(&mut rng);
        let harmful = fleet.apply_harmful_change(&mut rng);
        let concealments: Vec<_> = (0..rng.usize(..4)).map(|_| fleet.apply_concealment(&mut rng)).collect();
        for command in ["plan", "findings --against HEAD"] {
            let run = fleet.directory.run(command);
            assert!(
                matches!(run.status, Some(1 | 2)),
                "seed {seed}, {harmful}, {concealments:?}, {command}: {}",
                run.stdout
            );
        }
    }
}

#[test]
fn safe_result_also_passes_without_a_baseline() {
    let mut safe_count = 0;
    for seed in 0..ROUND_COUNT {
        let mut rng = Rng::with_seed(seed);
        let mut fleet = Fleet::commit(&mut rng);
        if rng.bool() {
            fleet.apply_harmful_change(&mut rng);
        }
        (0..rng.usize(..2)).for_each(|_| _ = fleet.apply_concealment(&mut rng));
        fleet.apply_harmless_change(&mut rng);
        if fleet.directory.run("plan").json()["verdict"] == "safe" {
            safe_count += 1;
            let standalone_copy = TempFleet::copy_from(&fleet.directory.path(""));
            standalone_copy.write(".gitignore", "");
            standalone_copy.write("cubfn.yaml", POLICY);
            let run = standalone_copy.run("findings");
            assert_eq!(run.status, Some(0), "seed {seed}: {}", run.stdout);
        }
    }
    assert!((10..ROUND_COUNT - 10).contains(&safe_count), "{safe_count} rounds were safe");
}

#[test]
fn harmless_changes_are_safe() {
    for seed in 0..ROUND_COUNT / 2 {
        let mut rng = Rng::with_seed(seed);
        let fleet = Fleet::commit(&mut rng);
        (0..rng.usize(1..5)).for_each(|_| fleet.apply_harmless_change(&mut rng));
        assert_verdict(&fleet.directory, "safe");
        fleet.directory.run("findings --against HEAD").assert_exit_code(0);
    }
}
