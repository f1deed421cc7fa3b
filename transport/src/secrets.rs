/// An address without its user, password and query, fit to show. It need not be a valid URL: a
/// password with an unescaped `/` or `?` is just what makes one invalid.
pub fn without_secrets(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    let after_user = rest.rsplit('@').next().unwrap_or_default();
    format!("{scheme}://{}", after_user.split(['?', '#']).next().unwrap_or_default())
}
