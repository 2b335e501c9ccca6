//! From an account as people spell it to its URL, and to its name in a JWT.

use std::net::IpAddr;

use frostwatch_core::query::SetupError;
use reqwest::Url;

const DOMAINS: [&str; 2] = [".snowflakecomputing.com", ".snowflakecomputing.cn"];

#[derive(Debug)]
pub struct Address {
    pub url: Url,
    /// Upper case, and without a locator's region.
    pub jwt_account: String,
}

impl Address {
    pub fn new(account: &str, url: Option<&str>) -> Result<Self, SetupError> {
        let (host, jwt_account) = read_account(account).ok_or_else(|| {
            SetupError(format!(
                "account {account:?} is not an account identifier; write it as myorg-myaccount or xy12345.eu-west-1.aws"
            ))
        })?;
        Ok(Self {
            url: read_url(url.unwrap_or(&host))?,
            jwt_account,
        })
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.url)
    }

    /// The URL of an ingest host, unless a token would be unsafe there.
    pub fn ingest_url(&self, host: &str) -> Option<Url> {
        let is_plain = host
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c));
        // Certificates do not cover underscores, and Snowflake answers to hyphens in their place.
        let url = Url::parse(&format!(
            "{}://{}",
            self.url.scheme(),
            host.replace('_', "-")
        ))
        .ok()?;
        let name = url.host_str()?;
        let is_snowflake =
            url.scheme() == "https" && DOMAINS.iter().any(|domain| name.ends_with(domain));
        (is_plain && (is_snowflake || Some(name) == self.url.host_str())).then_some(url)
    }
}

/// The account without its region or the rest of a URL, in lower case.
pub fn account_name(account: &str) -> Result<String, SetupError> {
    Ok(Address::new(account, None)?
        .jwt_account
        .to_ascii_lowercase())
}

fn read_account(text: &str) -> Option<(String, String)> {
    let text = text.trim().to_ascii_lowercase();
    let mut path = text
        .trim_start_matches("https://")
        .trim_start_matches("http://")
        .split(['/', '?', '#']);
    let mut host = path.next()?.trim_end_matches(":443").to_owned();
    if host == "app.snowflake.com" {
        // Older Snowsight links name a region, which does not say what the host is.
        let organization = path.next().filter(|name| !name.contains(['-', '.']))?;
        host = format!("{organization}.{}", path.next()?);
    }
    let given = DOMAINS.into_iter().find(|domain| host.ends_with(domain));
    let mut labels: Vec<String> = host
        .trim_end_matches(given.unwrap_or(DOMAINS[0]))
        .split('.')
        .map(str::to_owned)
        .collect();
    let is_label = |label: &String| {
        label.starts_with(|c: char| c.is_ascii_alphanumeric())
            && label
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
    };
    if !labels.iter().all(is_label) {
        return None;
    }
    if given.is_none() && is_sql_spelling(&labels) {
        let account = labels.remove(1);
        labels[0] = format!("{}-{account}", labels[0]);
    }
    let is_global = labels.iter().any(|label| label == "global");
    let name = if is_global {
        labels[0].split('-').next()?
    } else {
        &labels[0]
    };
    let in_china = labels
        .get(1)
        .is_some_and(|region| region.starts_with("cn-"));
    let domain = given.unwrap_or(DOMAINS[usize::from(in_china)]);
    Some((
        labels.join(".").replace('_', "-") + domain,
        name.to_ascii_uppercase(),
    ))
}

/// `myorg.myaccount`. A locator's region has a hyphen in it, or a cloud after it.
fn is_sql_spelling(labels: &[String]) -> bool {
    let [organization, account, rest @ ..] = labels else {
        return false;
    };
    !organization.contains('-')
        && !account.contains('-')
        && !matches!(account.as_str(), "privatelink" | "global")
        && rest.iter().all(|label| label == "privatelink")
}

// The text is never repeated in an error, because it can hold a password.
fn read_url(text: &str) -> Result<Url, SetupError> {
    let text = text.trim();
    let refuse = |why: &str| {
        SetupError(format!(
            "url {why}; write it as https://myorg-myaccount.snowflakecomputing.com"
        ))
    };
    let url = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("https://{text}"))
    };
    let url = url.map_err(|error| refuse(&format!("cannot be read ({error})")))?;
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query().is_some()
        || url.fragment().is_some()
    {
        return Err(refuse("must hold no user, password, query or fragment"));
    }
    match url.scheme() {
        "https" => Ok(url),
        "http" if is_loopback(&url) => Ok(url),
        _ => Err(refuse(
            "must use https, as plain http is allowed on loopback only",
        )),
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: IpAddr| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_spelling_gives_its_host_and_signing_name() {
        for (account, host, signs_as) in [
            (" MyOrg-My_Account ", "myorg-my-account", "MYORG-MY_ACCOUNT"),
            ("myorg.myaccount", "myorg-myaccount", "MYORG-MYACCOUNT"),
            (
                "myorg-myaccount.privatelink",
                "myorg-myaccount.privatelink",
                "MYORG-MYACCOUNT",
            ),
            ("xy12345", "xy12345", "XY12345"),
            ("xy12345.eu-west-1", "xy12345.eu-west-1", "XY12345"),
            (
                "xy12345.uaenorth.azure",
                "xy12345.uaenorth.azure",
                "XY12345",
            ),
            (
                "xy12345.us-east-1.privatelink",
                "xy12345.us-east-1.privatelink",
                "XY12345",
            ),
            ("xy12345-abc.global", "xy12345-abc.global", "XY12345"),
            (
                "https://xy12345.eu-west-1.aws.snowflakecomputing.com:443/console#/",
                "xy12345.eu-west-1.aws",
                "XY12345",
            ),
            (
                "https://app.snowflake.com/myorg/myaccount/#/homepage",
                "myorg-myaccount",
                "MYORG-MYACCOUNT",
            ),
        ] {
            let address = Address::new(account, None).unwrap();
            assert_eq!(
                address.url.as_str(),
                format!("https://{host}.snowflakecomputing.com/")
            );
            assert_eq!(address.jwt_account, signs_as);
        }
    }

    #[test]
    fn what_is_no_account_is_named() {
        for account in [
            "",
            "my org",
            "a..b",
            "<account>",
            "a@b",
            "https://app.snowflake.com/us-east-1/xy12345",
        ] {
            assert!(
                Address::new(account, None)
                    .unwrap_err()
                    .to_string()
                    .contains(account)
            );
        }
    }

    #[test]
    fn plain_http_is_for_loopback_only() {
        let works = |url| Address::new("a-b", Some(url)).is_ok();
        assert_eq!(
            [
                "http://127.0.0.1:1",
                "http://[::1]:1",
                "http://localhost",
                "proxy.test"
            ]
            .map(works),
            [true; 4]
        );
        assert_eq!(
            [
                "http://proxy.test",
                "http://127.0.0.1.test",
                "ftp://localhost",
                "https://"
            ]
            .map(works),
            [false; 4]
        );
        assert!(
            !Address::new("a-b", Some("https://me:hunter2@a.test"))
                .unwrap_err()
                .to_string()
                .contains("hunter2")
        );
    }

    #[test]
    fn ingest_host_is_snowflakes_or_our_own() {
        let address = Address::new("a-b", Some("https://proxy.test")).unwrap();
        let trusts = |host| address.ingest_url(host).is_some();
        assert_eq!(
            ["X_Y.ingest.z.snowflakecomputing.com", "proxy.test:8443"].map(trusts),
            [true; 2]
        );
        assert_eq!(
            [
                "a.test",
                "a.test/.snowflakecomputing.com",
                "notsnowflakecomputing.com",
                ""
            ]
            .map(trusts),
            [false; 4]
        );
        let plain = Address::new("a-b", Some("http://127.0.0.1:1")).unwrap();
        assert_eq!(plain.ingest_url("x.snowflakecomputing.com"), None);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn an_account_never_leads_away_from_snowflake(account in crate::testing::noise()) {
            if let Ok(address) = Address::new(&account, None) {
                prop_assert!(DOMAINS.iter().any(|domain| address.url.host_str().unwrap().ends_with(domain)));
            }
        }
    }
}
