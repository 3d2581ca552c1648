//! Command-line flags derived from the OpenAPI description of an options struct. The library crates
//! therefore need no clap, and a flag always matches its query parameter.

use std::ops::Deref;

use clap::builder::{PossibleValuesParser, TypedValueParser, ValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use utoipa::openapi::path::Parameter;
use utoipa::openapi::schema::{SchemaType, Type};
use utoipa::openapi::{Object, RefOr, Schema};
use utoipa::{IntoParams, PartialSchema};

/// One optional flag for each field of `T`: the field `text_column` becomes `--text-column`.
pub struct OptionFlags<T>(T);

impl<T> Deref for OptionFlags<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: IntoParams + DeserializeOwned + 'static> Args for OptionFlags<T> {
    fn augment_args(command: Command) -> Command {
        command.args(T::into_params(|| None).into_iter().map(build_flag::<T>))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: IntoParams + DeserializeOwned> FromArgMatches for OptionFlags<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let parameters = T::into_params(|| None);
        let values = parameters.iter().filter_map(|parameter| {
            let value = matches.get_one::<String>(&parameter.name)?;
            Some((parameter.name.as_str(), value.as_str()))
        });
        parse_options(values)
            .map(Self)
            .map_err(|error| clap::Error::raw(ErrorKind::ValueValidation, error))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Builds a parser that accepts the serialized variant names of the unit enum `T`.
pub fn build_enum_parser<T>() -> impl TypedValueParser<Value = T>
where
    T: PartialSchema + DeserializeOwned + Clone + Send + Sync + 'static,
{
    let variants = as_object(&T::schema()).map(list_allowed_values);
    PossibleValuesParser::new(variants.unwrap_or_default()).try_map(|variant| {
        T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(variant))
    })
}

fn build_flag<T: DeserializeOwned + 'static>(parameter: Parameter) -> Arg {
    let schema = parameter.schema.as_ref().and_then(as_object);
    let allowed_values = schema.map(list_allowed_values).unwrap_or_default();
    let name = parameter.name;
    let value_name = match schema.map(|schema| &schema.schema_type) {
        Some(SchemaType::Type(Type::Boolean)) => "BOOL".to_owned(),
        Some(SchemaType::Type(Type::Integer)) => "COUNT".to_owned(),
        Some(SchemaType::Type(Type::Number)) => "NUMBER".to_owned(),
        _ => name.to_uppercase(),
    };
    let flag = Arg::new(&name)
        .long(name.replace('_', "-"))
        .value_name(value_name)
        .help(parameter.description.unwrap_or_default().replace('\n', " "));
    flag.value_parser(if allowed_values.is_empty() {
        // Parsing each value on its own allows clap to name the flag in the error.
        ValueParser::new(move |value: &str| {
            parse_options::<T>([(name.as_str(), value)]).map(|_| value.to_owned())
        })
    } else {
        PossibleValuesParser::new(allowed_values).into()
    })
}

fn as_object(schema: &RefOr<Schema>) -> Option<&Object> {
    match schema {
        RefOr::T(Schema::Object(object)) => Some(object),
        _ => None,
    }
}

/// Lists the values of a boolean or enum schema. The list is empty for any other schema.
fn list_allowed_values(schema: &Object) -> Vec<String> {
    if schema.schema_type == SchemaType::Type(Type::Boolean) {
        return vec!["true".to_owned(), "false".to_owned()];
    }
    let variants = schema.enum_values.iter().flatten();
    variants
        .filter_map(|variant| variant.as_str().map(str::to_owned))
        .collect()
}

/// Deserializes name-value pairs as the server deserializes a query string.
fn parse_options<'a, T: DeserializeOwned>(
    values: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<T, serde_urlencoded::de::Error> {
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(values)
        .finish();
    serde_urlencoded::from_str(&query)
}
