//! The receipts of the code that reached the artifacts of a manifest.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use foldhash::HashMap;
use object::{Architecture, BinaryFormat};
use schemars::JsonSchema;
use serde::Serialize;

use super::read::{self, Filed, Standing};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::io::Input;
use crate::base::text::path_text;
use crate::binary::{digest_member, get_machine, list_unique_functions, visit_members};
use crate::manifest::{Artifact, ArtifactStatus, CodeFile, Graph, Manifest};
use crate::pack::{Pack, Receipt};
use crate::pairing::fit::Inputs;
use crate::pairing::rules::Rules;

/// A file that the verdict is about.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ArtifactEntry {
    /// Relative to the working directory, if it is beneath it.
    pub path: String,
    pub status: ArtifactStatus,
}

impl fmt::Display for ArtifactEntry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remark = match self.status {
            ArtifactStatus::Current => "",
            ArtifactStatus::Gone => " (gone)",
            ArtifactStatus::Temporary => " (as linked; the build removed it)",
            ArtifactStatus::Instrumented => " (instrumented)",
            ArtifactStatus::Rebuilt => " (rebuilt without profport)",
        };
        write!(formatter, "{}{remark}", self.path)
    }
}

/// Receipts, with the files that they are about if a manifest says so.
#[derive(Debug, Default)]
pub struct Evidence {
    pub filed: Vec<Filed>,
    pub artifacts: Vec<ArtifactEntry>,
}

impl Evidence {
    /// Reads the targets of `inputs`, each a manifest or a directory of receipts.
    pub fn read(inputs: &Inputs, pack: &Pack<'_>, rules: &Rules) -> Result<Self> {
        let (manifests, others): (Vec<_>, Vec<_>) =
            inputs.targets.iter().partition(|it| Manifest::exists_in(it));
        let paths = Vec::from_iter(others.into_iter().flat_map(|directory| read::beneath(directory)));
        let mut all = Self { filed: read::read(&paths, pack, rules)?, artifacts: Vec::new() };
        for directory in manifests {
            let Self { filed, artifacts } = Self::of_last_build(directory, pack)?;
            all.filed.extend(filed);
            all.artifacts.extend(artifacts);
        }
        Ok(all)
    }

    fn of_last_build(directory: &Path, pack: &Pack<'_>) -> Result<Self> {
        let manifest = Manifest::load(directory)?;
        let graph = Graph::new(&manifest.steps);
        let artifacts = graph.find_artifacts(&manifest.get_last_runs());
        let cause = match manifest.builds.last() {
            Some(build) if !build.has_succeeded => "the last build failed or has not ended",
            _ if artifacts.is_empty() => "the last build made no artifact but tests and build tools",
            _ => return Ok(Self::of_artifacts(&manifest, &graph, &artifacts, pack)),
        };
        let error = Error::new(ErrorKind::Incompatible, format!("{cause}, so there is nothing to check"));
        Err(error
            .in_file(directory)
            .with_advice("Run the release build with `profport use PACK -- BUILD` first."))
    }

    pub fn of_artifacts(
        manifest: &Manifest,
        graph: &Graph<'_>,
        artifacts: &[Artifact<'_>],
        pack: &Pack<'_>,
    ) -> Self {
        let mut filed = Vec::new();
        let holders = find_holders(graph, artifacts);
        let overwritten = holders
            .keys()
            .flat_map(|&index| graph.find_overwritten(index))
            .map(|step| (step, (ArtifactStatus::Rebuilt, &*graph.steps[step].outputs[0].path)));
        let linked = holders.iter().filter_map(|(&step, indices)| {
            Some((step, indices.iter().map(|&index| (artifacts[index].status, artifacts[index].path)).max()?))
        });
        let unprofiled_files =
            graph.find_unprofiled_files(holders.keys().copied(), manifest.get_project_directory());
        let unprofiled_functions = index_unprofiled_functions(graph, &unprofiled_files);
        for (index, (status, path)) in BTreeMap::from_iter(linked.chain(overwritten)) {
            filed.extend(graph.steps[index].receipts.iter().map(|receipt| {
                // A host tool of a cross build has the same functions, and needs no counts.
                let functions =
                    receipt.functions.iter().filter(|it| it.weights != [0; 3] && it.name != b"main");
                let unprofiled_copy =
                    functions.filter_map(|it| unprofiled_functions.get(&it.name)).find(|(machine, _)| {
                        Input::open(path)
                            .ok()
                            .and_then(|file| get_machine(file.bytes()))
                            .is_none_or(|own| own == *machine)
                    });
                let (status, path) =
                    unprofiled_copy.map_or((status, path), |&(_, path)| (ArtifactStatus::Rebuilt, path));
                let standing = match status {
                    ArtifactStatus::Instrumented => Standing::Instrumented,
                    _ if receipt.is_unoptimised => Standing::Unoptimised,
                    _ if u128::from_le_bytes(receipt.pack) != pack.checksum => Standing::OtherPack,
                    ArtifactStatus::Rebuilt => Standing::Rebuilt,
                    ArtifactStatus::Gone => Standing::Gone,
                    ArtifactStatus::Current | ArtifactStatus::Temporary => Standing::Current,
                };
                Filed { output: path.into(), receipt: receipt.clone(), standing }
            }));
        }
        let working_directory = Path::new(".").canonicalize().unwrap_or_default();
        let create_entry = |artifact: &Artifact<'_>| ArtifactEntry {
            path: path_text(artifact.path.strip_prefix(&working_directory).unwrap_or(artifact.path)),
            status: artifact.status,
        };
        let mut artifacts = Vec::from_iter(artifacts.iter().map(create_entry));
        artifacts.dedup();
        Self { filed, artifacts }
    }
}

/// Maps each function that `files` define without PGO to the machine and the path of that copy.
fn index_unprofiled_functions<'a>(
    graph: &Graph<'_>,
    files: &[&'a CodeFile],
) -> HashMap<Vec<u8>, ((BinaryFormat, Architecture), &'a Path)> {
    let mut functions = HashMap::default();
    for file in files.iter().filter(|file| file.is_unchanged()) {
        let (Ok(input), is_mixed) = (Input::open(&file.path), !graph.has_all_code(&file.contents)) else {
            continue;
        };
        visit_members(&input, |_, bytes| {
            if let Some(machine) =
                get_machine(bytes).filter(|_| !is_mixed || !graph.has_code(digest_member(bytes).0))
            {
                functions.extend(
                    list_unique_functions(bytes).into_iter().map(|name| (name, (machine, &*file.path))),
                );
            }
        });
    }
    functions
}

/// Maps each step to the indices of the `artifacts` that hold its code.
fn find_holders(graph: &Graph<'_>, artifacts: &[Artifact<'_>]) -> BTreeMap<usize, Vec<usize>> {
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for (index, artifact) in artifacts.iter().enumerate() {
        graph
            .find_closure([artifact.step])
            .into_iter()
            .for_each(|step| holders.entry(step).or_default().push(index));
    }
    holders
}

/// For `--receipts`: writes the receipts of the last build into `directory`, each tied to the artifacts that hold its code.
pub fn export_receipts(manifest: &Manifest, directory: &Path) -> Result<()> {
    let graph = Graph::new(&manifest.steps);
    let mut artifacts = graph.find_artifacts(&manifest.get_last_runs());
    artifacts.retain(|artifact| {
        !matches!(artifact.status, ArtifactStatus::Rebuilt | ArtifactStatus::Instrumented)
    });
    let mut templates = vec![Receipt::default(); artifacts.len()];
    artifacts
        .iter()
        .zip(&mut templates)
        .for_each(|(artifact, template)| template.vouch_for(artifact.path, directory));
    for (index, holders) in find_holders(&graph, &artifacts) {
        let step = &manifest.steps[index];
        for (unit_index, receipt) in step.receipts.iter().enumerate() {
            let mut receipt = receipt.clone();
            receipt.outputs = holders.iter().flat_map(|&holder| templates[holder].outputs.clone()).collect();
            let key = format!("{unit_index}{}", step.outputs[0].path.display());
            receipt.write(directory, &key)?;
        }
    }
    Ok(())
}
