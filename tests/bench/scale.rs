//! Measures every command and frontend at increasing fleet sizes, and on extreme fleet layouts.

use std::fs;

use cubfn_fake_server::FakeServer;
use cubfn_testkit::TempFleet;
use serde_json::json;

use crate::bot;
use crate::fleet::{self, UNITS_PER_CLUSTER, format_unit_path};
use crate::peers::SIX_GUARDRAILS;
use crate::timing::{Cost, Job, measure_interleaved};

const CLUSTER_COUNTS: [usize; 3] = [1, 1000, 10_000];
const FLEET_EDIT: &str = "fleet-edit --kind NodeGroup --path spec.forProvider.labels.tier --value gold";
const COMMANDS: [(&str, &str); 17] = [
    ("six guardrails", SIX_GUARDRAILS),
    ("`findings`", "findings"),
    ("`findings --against HEAD`", "findings --against HEAD"),
    ("`findings --fix`", "findings --fix"),
    ("`do vet-cel`", "do vet-cel \"r.metadata.name != ''\""),
    ("`plan`", "plan"),
    ("`snapshot`", "snapshot"),
    ("`versions`", "versions"),
    ("`list`", "list"),
    ("`get`", "get cluster-00000"),
    ("`guardrails status`", "guardrails status"),
    ("`scale nodegroup`", "scale nodegroup cluster-00000/nodegroup-general --nodes-max 9"),
    ("`upgrade cluster`", "upgrade cluster cluster-00000 --to 1.37"),
    ("`replace-nodegroup`", "replace-nodegroup cluster-00000/nodegroup-general --instance-types m7i.xlarge"),
    ("`fleet-edit`, every node group", FLEET_EDIT),
    ("`create cluster`", "create cluster extra --region us-east-1"),
    ("`create nodegroup`", "create nodegroup cluster-00000 extra"),
];

pub fn run() {
    println!("| Command | {UNITS_PER_CLUSTER} Units | 36,000 | 360,000 | Time | Memory |\n|---|---|---|---|---|---|");
    benchmark_directories();
    print_growth_row("`findings --hub`", CLUSTER_COUNTS.map(measure_hub));
    print_growth_row(
        "The bot, six guardrails on each Unit",
        CLUSTER_COUNTS.map(fleet::generate_units).map(bot::measure_units),
    );
    benchmark_layouts();
}

fn measure_job(job: Job) -> Cost {
    let [timing] = measure_interleaved(3, [job]);
    timing.cost
}

fn print_growth_row(name: &str, [small, large, huge]: [Cost; 3]) {
    let (time, memory) =
        (huge.time.as_secs_f64() / large.time.as_secs_f64(), huge.peak_megabytes / large.peak_megabytes);
    println!("| {name} | {small} | {large} | {huge} | {time:.1}x | {memory:.1}x |");
}

fn benchmark_directories() {
    let directories = CLUSTER_COUNTS.map(|clusters| {
        let directory = fleet::write_units(fleet::generate_units(clusters), format_unit_path);
        directory.commit();
        fleet::change_one_percent(&directory, clusters);
        directory.write("../mcp.jsonl", build_mcp_session());
        directory
    });
    let print_row = |name: &str, job: &dyn Fn(&TempFleet) -> Job| {
        print_growth_row(name, directories.each_ref().map(|directory| measure_job(job(directory))))
    };
    COMMANDS.iter().for_each(|(name, line)| print_row(name, &|directory| Job::cubfn(directory, line)));
    print_row("`findings` through MCP", &|directory| {
        Job::cubfn(directory, "mcp").with_stdin(directory.path("../mcp.jsonl"))
    });

    for directory in &directories {
        directory.commit();
        directory.run("create cluster variant --from cluster-00000 --region eu-west-1 --commit").assert_exit_code(0);
        directory.replace("cluster-00000/vpc.yaml", "team: platform\n", "team: network\n");
    }
    print_row("`promote`, one variant", &|directory| Job::cubfn(directory, "promote"));
}

fn measure_hub(clusters: usize) -> Cost {
    let (hub, directory) = (FakeServer::start(), TempFleet::new());
    fleet::generate_units(clusters)
        .for_each(|unit| drop(hub.write_unit(&format!("{}/{}", unit.space, unit.slug), &unit.text)));
    let mut job = Job::cubfn(&directory, "findings --hub");
    job.command.envs(hub.admin_env());
    measure_job(job)
}

fn build_mcp_session() -> String {
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "findings", "arguments": {}}}),
    ];
    messages.map(|message| format!("{message}\n")).concat()
}

fn benchmark_layouts() {
    println!("\n| Shape | Size | `findings` | `fleet-edit` |\n|---|---|---|---|");
    let print_row = |name: &str, size: &str, job: &dyn Fn(&str) -> Job<'static>| {
        println!("| {name} | {size} | {} | {} |", measure_job(job("findings")), measure_job(job(FLEET_EDIT)));
    };
    let single_unit =
        fleet::write_units(fleet::generate_units(1).filter(|unit| unit.slug == "nodegroup-general"), format_unit_path);
    print_row("One Unit", "1 resource", &|line| Job::cubfn(&single_unit, line));
    let measure_cold_cache = |line| {
        let cache = single_unit.path("../cache");
        let mut job = Job::cubfn(&single_unit, line);
        job.command.env("CUBFN_CACHE_DIR", &cache);
        measure_job(job.with_setup(move || drop(fs::remove_dir_all(&cache))))
    };
    println!(
        "| One Unit, cold cache | 1 resource | {} | {} |",
        measure_cold_cache("findings"),
        measure_cold_cache(FLEET_EDIT)
    );

    for clusters in [300, 3000] {
        let size = format!("{} resources", clusters * UNITS_PER_CLUSTER);
        let flat =
            fleet::write_units(fleet::generate_units(clusters), |unit| format!("{}-{}.yaml", unit.space, unit.slug));
        print_row("One Space", &size, &|line| Job::cubfn(&flat, line));

        let stream = fleet::join_documents(fleet::generate_units(clusters));
        let size = format!("{size}, {:.0} MB", stream.len() as f64 / 1e6);
        let single_file = TempFleet::with_files(&[("fleet.yaml", &stream)]);
        print_row("One file", &size, &|line| Job::cubfn(&single_file, line));
        print_row("Standard input", &size, &|line| {
            Job::cubfn(&single_file, &format!("--dir - {line}")).with_stdin(single_file.path("fleet.yaml"))
        });

        let items =
            fleet::generate_units(clusters).map(|unit| format!("- {}\n", unit.text.trim_end().replace('\n', "\n  ")));
        let list = single_file.write(
            "../list",
            format!("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n{}", items.collect::<String>()),
        );
        let krm = |line: &str| {
            if line == FLEET_EDIT { "krm set-field spec.forProvider.labels.tier gold NodeGroup" } else { "krm" }
        };
        print_row("`krm`", &size, &|line| Job::cubfn(&single_file, krm(line)).with_stdin(list.clone()));
    }
}
