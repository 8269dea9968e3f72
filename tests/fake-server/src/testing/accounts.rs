//! Service accounts, their permissions, and the environment variables that authenticate a process.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::model::ADMIN_TOKEN;
use crate::{FakeServer, Kind};

pub struct Account {
    pub user_id: String,
    /// The private key, as `cub serviceaccount key add --generate` writes it.
    pub jwk: String,
    url: String,
}

impl Account {
    pub fn env(&self) -> [(&'static str, String); 2] {
        [("CONFIGHUB_URL", self.url.clone()), ("CONFIGHUB_AUTH_PRIVATE_KEY", self.jwk.clone())]
    }
}

impl FakeServer {
    /// A bearer token that has every permission and never expires.
    pub fn admin_token(&self) -> &'static str {
        ADMIN_TOKEN
    }

    pub fn admin_env(&self) -> [(&'static str, String); 2] {
        [("CUB_SERVER", self.url()), ("CUB_TOKEN", ADMIN_TOKEN.to_owned())]
    }

    /// An account with a key and no grants.
    pub fn create_service_account(&self, slug: &str) -> Account {
        let seed = Sha256::digest(slug);
        let key_pair = Ed25519KeyPair::from_seed_unchecked(&seed).expect("a 32-byte seed");
        let mut state = self.backend.lock_state();
        let (id, user_id) = (state.create(Kind::ServiceAccount, "", &json!({ "Slug": slug })).unwrap(), state.new_id());
        state.edit(Kind::ServiceAccount, &id)["UserID"] = json!(user_id);
        state.sessions.add_key(&user_id, key_pair.public_key().as_ref());
        let jwk = json!({
            "kty": "OKP",
            "crv": "Ed25519",
            "x": URL_SAFE_NO_PAD.encode(key_pair.public_key()),
            "d": URL_SAFE_NO_PAD.encode(seed),
            "confighub_user_external_id": user_id,
        });
        Account { user_id, jwk: jwk.to_string(), url: self.url() }
    }

    /// Grants actions such as `Claim`, `Edit`, `View` or `ViewChildren` on the entity at `SPACE` or `SPACE/SLUG`.
    #[track_caller]
    pub fn grant(&self, account: &Account, actions: &[&str], kind: Kind, name: &str) {
        let id = self.get_id(kind, name);
        let mut state = self.backend.lock_state();
        for action in actions {
            state.edit(kind, &id)["Permissions"][action]["UserIDs"][&account.user_id] = json!(true);
        }
    }
}
