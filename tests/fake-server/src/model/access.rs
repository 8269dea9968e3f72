//! Authentication and authorization.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Kind, State, as_text};
use crate::message::{ApiResult, reject};

pub const ADMIN_TOKEN: &str = "fake-admin-token";
const MAX_ASSERTION_TTL_SECONDS: i64 = 300;

#[derive(Clone, Debug, PartialEq)]
pub enum User {
    Admin,
    /// Contains the User ID.
    Member(String),
}

#[derive(Default)]
pub struct Sessions {
    /// The User ID and public key, by key ID.
    keys: HashMap<String, (String, Vec<u8>)>,
    /// User IDs by token.
    pub tokens: HashMap<String, String>,
    used_assertions: HashSet<String>,
}

impl Sessions {
    pub fn add_key(&mut self, user_id: &str, public_key: &[u8]) {
        let jwk = serde_json::json!({ "crv": "Ed25519", "kty": "OKP", "x": URL_SAFE_NO_PAD.encode(public_key) });
        let key_id = URL_SAFE_NO_PAD.encode(Sha256::digest(jwk.to_string()));
        self.keys.insert(key_id, (user_id.to_owned(), public_key.to_vec()));
    }

    /// Verifies a client assertion, marks it as used, and returns its User ID. `None` if it is invalid or replayed.
    pub fn verify_assertion(&mut self, assertion: &str) -> Option<String> {
        let decode = |part: &str| serde_json::from_slice::<Value>(&URL_SAFE_NO_PAD.decode(part).ok()?).ok();
        let (signed, signature) = assertion.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        let (header, claims) = (decode(header)?, decode(claims)?);
        let (user_id, key) = self.keys.get(as_text(&header["kid"]))?;
        UnparsedPublicKey::new(&ED25519, key)
            .verify(signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?)
            .ok()?;
        let (issued, expires) = (claims["iat"].as_i64()?, claims["exp"].as_i64()?);
        let is_valid = header["alg"] == "EdDSA"
            && claims["iss"] == *user_id
            && claims["sub"] == *user_id
            && claims["aud"] == "confighub-auth"
            && expires - issued <= MAX_ASSERTION_TTL_SECONDS
            && (issued..expires).contains(&jiff::Timestamp::now().as_second())
            && self.used_assertions.insert(claims["jti"].as_str()?.to_owned());
        is_valid.then(|| user_id.clone())
    }

    pub fn authenticate(&self, authorization: &str) -> ApiResult<User> {
        match authorization.strip_prefix("Bearer ").map(|token| (token, self.tokens.get(token))) {
            Some((ADMIN_TOKEN, _)) => Ok(User::Admin),
            Some((_, Some(user_id))) => Ok(User::Member(user_id.clone())),
            _ => reject(401, "invalid or expired token"),
        }
    }
}

impl State {
    pub fn issue_token(&mut self, user_id: &str) -> String {
        let token = format!("fake-token-{}", self.new_id());
        self.sessions.tokens.insert(token.clone(), user_id.to_owned());
        token
    }

    /// An action is granted on the entity itself, or on its Space with the suffix `Children`.
    pub fn is_allowed(&self, user: &User, action: &str, kind: Kind, entity: &Value) -> bool {
        let User::Member(user_id) = user else { return true };
        let grants = |holder: &Value, action: &str| holder["Permissions"][action]["UserIDs"][user_id] == true;
        grants(entity, action)
            || (action == "View" && grants(entity, "Claim"))
            || (kind.is_space_scoped() && grants(self.space_of(entity), &format!("{action}Children")))
    }

    /// Returns the entity if `user` may perform `action` on it. An entity that `user` cannot view gives 404.
    pub fn authorize(&self, user: &User, action: &str, kind: Kind, id: &str) -> ApiResult<&Value> {
        let entity = self.get(kind, id)?;
        match (self.is_allowed(user, action, kind, entity), self.is_allowed(user, "View", kind, entity)) {
            (true, _) => Ok(entity),
            (false, true) => {
                reject(403, format!("{action} permission is needed on {kind:?} {}", as_text(&entity["Slug"])))
            }
            (false, false) => reject(404, format!("{kind:?} {id} not found")),
        }
    }
}
