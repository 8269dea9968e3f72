//! A service account's Ed25519 key, and the assertions that it signs.

use anyhow::{Context, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Error, Secret};

const DEFAULT_AUDIENCE: &str = "confighub-auth";
const ASSERTION_TTL_SECONDS: i64 = 120;

pub struct ServiceAccountKey {
    pair: Ed25519KeyPair,
    id: String,
    user: String,
    audience: String,
}

impl ServiceAccountKey {
    /// Parses the private JWK that `cub serviceaccount key add --generate` writes. Errors never include the key.
    pub fn parse(jwk: &str, audience: Option<String>) -> anyhow::Result<Self> {
        let jwk: Value = serde_json::from_str(jwk).ok().context("expected the key's JSON text, not a file name")?;
        ensure!(jwk["kty"] == "OKP" && jwk["crv"] == "Ed25519", "expected an Ed25519 key");
        let field = |name: &str| jwk[name].as_str().ok_or_else(|| anyhow!("the key has no `{name}`"));
        let seed = URL_SAFE_NO_PAD.decode(field("d")?).ok();
        let pair = seed.and_then(|seed| Ed25519KeyPair::from_seed_unchecked(&seed).ok());
        let pair = pair.context("the key's `d` is not 32 bytes in base64url")?;
        Ok(Self {
            id: compute_thumbprint(pair.public_key().as_ref()),
            pair,
            user: field("confighub_user_external_id")?.to_owned(),
            audience: audience.unwrap_or_else(|| DEFAULT_AUDIENCE.to_owned()),
        })
    }

    /// The public key's RFC 7638 thumbprint, by which ConfigHub lists it.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn sign_assertion(&self) -> Result<Secret, Error> {
        let nonce = ring::rand::generate::<[u8; 16]>(&SystemRandom::new())
            .map_err(|_| Error::InvalidRequest("cannot generate a random nonce for the login assertion".to_owned()))?;
        let now = jiff::Timestamp::now().as_second();
        let header = json!({ "alg": "EdDSA", "typ": "JWT", "kid": self.id });
        let claims = json!({
            "iss": self.user,
            "sub": self.user,
            "aud": self.audience,
            "jti": URL_SAFE_NO_PAD.encode(nonce.expose()),
            "iat": now,
            "exp": now + ASSERTION_TTL_SECONDS,
        });
        let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature = URL_SAFE_NO_PAD.encode(self.pair.sign(signed.as_bytes()));
        Ok(Secret::from(format!("{signed}.{signature}").as_str()))
    }
}

impl std::fmt::Debug for ServiceAccountKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("ServiceAccountKey").field("id", &self.id).finish_non_exhaustive()
    }
}

fn compute_thumbprint(public_key: &[u8]) -> String {
    let canonical = format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{}"}}"#, URL_SAFE_NO_PAD.encode(public_key));
    URL_SAFE_NO_PAD.encode(Sha256::digest(canonical))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example key of RFC 8037, appendix A.
    const SEED: &str = "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A";

    #[test]
    fn id_is_rfc_7638_thumbprint_and_seed_is_never_printed() {
        let jwk = json!({ "kty": "OKP", "crv": "Ed25519", "d": SEED, "confighub_user_external_id": "bot" });
        let key = ServiceAccountKey::parse(&jwk.to_string(), None).unwrap();
        assert_eq!(key.id(), "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k");
        assert!(!format!("{key:?}").contains(SEED));

        for invalid_jwk in [format!("\"{SEED}\""), jwk.to_string().replace(SEED, &format!("{SEED}!")), SEED.to_owned()]
        {
            let error = ServiceAccountKey::parse(&invalid_jwk, None).unwrap_err();
            assert!(!format!("{error:?}").contains(SEED), "{error:?}");
        }
    }
}
