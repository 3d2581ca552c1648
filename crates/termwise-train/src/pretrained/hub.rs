//! Downloads an encoder from the Hugging Face Hub into the standard Hugging Face cache.
//!
//! The `hf-hub` crate is not used, because it has no timeout for a slow download and adds a second
//! transfer protocol as a dependency.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, Response};
use termwise_core::atomic_file::AtomicFile;

use super::EncoderSource;
use super::checkpoint::{CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE};
use crate::checksum::copy_and_hash;

const ENCODER_FILES: [&str; 3] = [CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE];
const DEFAULT_COMMIT: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
const DEFAULT_SHA256: [&str; 3] = [
    "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
    "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
];
/// The timeout for connecting and for each read, when the download has a deadline.
const READ_TIMEOUT_WITH_DEADLINE: Duration = Duration::from_secs(4);
/// The timeout for connecting and for each read, when the download has no deadline.
const READ_TIMEOUT_WITHOUT_DEADLINE: Duration = Duration::from_secs(60);
/// The delay before the transfer rate is used to project the completion time.
const RATE_CHECK_DELAY: Duration = Duration::from_secs(3);

type HubResult<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn get_env_var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn find_cache_directory() -> Option<PathBuf> {
    let join_env_path = |name, path| Some(Path::new(&get_env_var(name)?).join(path));
    (join_env_path("HF_HUB_CACHE", ""))
        .or_else(|| join_env_path("HF_HOME", "hub"))
        .or_else(|| join_env_path("XDG_CACHE_HOME", "huggingface/hub"))
        .or_else(|| Some(std::env::home_dir()?.join(".cache/huggingface/hub")))
}

fn is_offline() -> bool {
    get_env_var("HF_HUB_OFFLINE")
        .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}

pub fn fetch_encoder(
    name: &str,
    timeout: Option<Duration>,
    on_progress: &(dyn Fn(f32) -> bool + Sync),
) -> Result<PathBuf, String> {
    let directory =
        find_cache_directory().ok_or("cannot determine the cache directory; set HF_HOME")?;
    let repository = HubRepository {
        name,
        directory: directory.join(format!("models--{}", name.replace('/', "--"))),
        deadline: timeout.map(|timeout| Instant::now() + timeout),
        on_progress,
    };
    // The blocking client needs a separate thread, because it must not run in an async runtime.
    let fetch_result =
        std::thread::scope(|scope| scope.spawn(|| repository.fetch_snapshot()).join());
    fetch_result
        .expect("the download thread does not panic")
        .map_err(|error| {
            let causes = std::iter::successors(Some(&*error as &dyn std::error::Error), |error| {
                error.source()
            });
            causes.last().map(ToString::to_string).unwrap_or_default()
        })
}

struct HubRepository<'a> {
    name: &'a str,
    directory: PathBuf,
    deadline: Option<Instant>,
    on_progress: &'a (dyn Fn(f32) -> bool + Sync),
}

impl HubRepository<'_> {
    fn fetch_snapshot(&self) -> HubResult<PathBuf> {
        let is_default = self.name == EncoderSource::DEFAULT_NAME;
        let commit = if is_default {
            DEFAULT_COMMIT.to_owned()
        } else {
            self.resolve_main_commit()?
        };
        let snapshot_directory = self.directory.join("snapshots").join(&commit);
        for (file, sha256) in ENCODER_FILES.into_iter().zip(DEFAULT_SHA256) {
            let (path, sha256) = (snapshot_directory.join(file), is_default.then_some(sha256));
            let has_valid_checksum = |file| {
                sha256.is_none_or(|expected_sha256| {
                    copy_and_hash(file, std::io::sink(), |_| HubResult::Ok(()))
                        .is_ok_and(|digest| digest.sha256 == expected_sha256)
                })
            };
            if !File::open(&path).is_ok_and(has_valid_checksum) {
                let response =
                    self.send_get_request(&format!("{}/resolve/{commit}/{file}", self.name))?;
                self.download_file(response, &path, sha256)?;
            }
        }
        Ok(snapshot_directory)
    }

    /// Returns the cached commit of `main`, so that updates on the Hub do not change training
    /// results. If none is cached, fetches and caches the latest commit.
    fn resolve_main_commit(&self) -> HubResult<String> {
        let is_commit =
            |text: &String| text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let ref_path = self.directory.join("refs/main");
        if let Some(commit) = fs::read_to_string(&ref_path).ok().filter(is_commit) {
            return Ok(commit);
        }
        let revision_info =
            self.send_get_request(&format!("api/models/{}/revision/main", self.name))?;
        let revision_info: serde_json::Value =
            serde_json::from_reader(revision_info.take(1 << 22))?;
        let commit = revision_info["sha"]
            .as_str()
            .map(str::to_owned)
            .filter(is_commit)
            .ok_or("the Hub's response has no valid commit hash in `sha`")?;
        fs::create_dir_all(self.directory.join("refs"))?;
        fs::write(ref_path, &commit)?;
        Ok(commit)
    }

    fn send_get_request(&self, path: &str) -> HubResult<Response> {
        if is_offline() {
            return Err("the encoder is not in the cache, and HF_HUB_OFFLINE is set".into());
        }
        let endpoint = get_env_var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let url = format!("{}/{path}", endpoint.trim_end_matches('/'));
        let read_timeout = match self.deadline {
            Some(_) => READ_TIMEOUT_WITH_DEADLINE,
            None => READ_TIMEOUT_WITHOUT_DEADLINE,
        };
        let client = Client::builder()
            .timeout(read_timeout)
            .user_agent(concat!("termwise/", env!("CARGO_PKG_VERSION")));
        let mut request = client.build()?.get(url);
        if let Some(token) = get_env_var("HF_TOKEN") {
            request = request.bearer_auth(token);
        }
        let response = request.send().map_err(reqwest::Error::without_url)?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status => Err(format!("the Hub returned {status} for {path}").into()),
        }
    }

    /// Downloads to an anonymous temporary file, and creates `path` atomically after validation, so
    /// an interrupted download leaves no partial file.
    fn download_file(
        &self,
        response: Response,
        path: &Path,
        sha256: Option<&str>,
    ) -> HubResult<()> {
        let (total_bytes, start_time) = (response.content_length(), Instant::now());
        let is_weights_file = path.ends_with(WEIGHTS_FILE);
        let file_name = path.file_name().unwrap_or_default().display();
        let check_progress = |received_bytes: u64| -> HubResult<()> {
            let progress = total_bytes.map_or(0.0, |total_bytes| {
                (received_bytes as f32 / total_bytes as f32).clamp(1e-6, 1.0)
            });
            let will_miss_deadline = |deadline| {
                let is_projected_past_deadline = progress > 0.0
                    && start_time + start_time.elapsed().div_f32(progress) > deadline;
                Instant::now() > deadline
                    || start_time.elapsed() > RATE_CHECK_DELAY && is_projected_past_deadline
            };
            if self.deadline.is_some_and(will_miss_deadline) {
                return Err(format!(
                    "the download of {file_name} is too slow to finish before the timeout: \
                     received {received_bytes} bytes in {:.1} s",
                    start_time.elapsed().as_secs_f32()
                )
                .into());
            }
            let should_continue = (self.on_progress)(if is_weights_file { progress } else { 0.0 });
            should_continue
                .then_some(())
                .ok_or("the download was cancelled".into())
        };
        let directory = path
            .parent()
            .expect("`path` is inside a snapshot directory");
        fs::create_dir_all(directory)?;
        let mut temp_file = tempfile::tempfile_in(directory)?;
        let actual_sha256 = copy_and_hash(response, &mut temp_file, check_progress)?.sha256;
        if let Some(expected_sha256) = sha256
            && expected_sha256 != actual_sha256
        {
            return Err(format!(
                "the downloaded {file_name} is corrupt: its SHA-256 checksum is {actual_sha256}; \
                 expected {expected_sha256}"
            )
            .into());
        }
        std::io::Seek::rewind(&mut temp_file)?;
        let mut bytes = Vec::new();
        temp_file.read_to_end(&mut bytes)?;
        let format_corruption_error = |error: &dyn std::fmt::Display| {
            format!("the downloaded {file_name} is corrupt: {error}")
        };
        if is_weights_file {
            safetensors::SafeTensors::deserialize(&bytes)
                .map_err(|error| format_corruption_error(&error))?;
        } else {
            serde_json::from_slice::<serde::de::IgnoredAny>(&bytes)
                .map_err(|error| format_corruption_error(&error))?;
        }
        let atomic_file = AtomicFile::create(path)?;
        atomic_file.file().write_all(&bytes)?;
        Ok(atomic_file.commit()?)
    }
}
