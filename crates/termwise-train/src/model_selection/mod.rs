//! Model selection: validation splits and the hyperparameter search.

mod cleaning_ablation;
pub mod learning_curve;
pub mod search;
mod search_state;
mod split_plan;
pub mod trial;
mod validation_score;

pub use cleaning_ablation::select_cleaning;
pub use search_state::SearchState;
pub use split_plan::SplitPlan;
pub use validation_score::ValidationScore;
