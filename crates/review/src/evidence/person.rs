//! People with write access, whose review state is their verdict.

use swarm_model::{PullRequest, Review, ReviewState, Timestamp};

use super::{Evidence, Finding, Reviewer, commit_read, submitted, threads};

pub(super) fn read(pr: &PullRequest, review: &Review, at: Timestamp) -> Option<Evidence> {
    let author = review.author.as_ref().filter(|author| !author.bot && review.author_can_push)?;
    // A block must outlive a commit that GitHub has forgotten; an approval cannot.
    let (head, blocking, minor) = match review.state {
        ReviewState::Approved => (commit_read(review)?, Vec::new(), threads(review).map(Finding::inline).collect()),
        ReviewState::ChangesRequested => (commit_read(review).unwrap_or(&pr.head), requested(pr, review), Vec::new()),
        ReviewState::Commented | ReviewState::Pending | ReviewState::Dismissed => return None,
    };
    Some(Evidence::new(Reviewer::Person(author.login.clone()), head.clone(), at, blocking, minor))
}

/// The body and comments of a request for changes, with the single comments that its author left on the same head.
fn requested(pr: &PullRequest, request: &Review) -> Vec<Finding> {
    let belongs = |review: &&Review| {
        let remark = review.state == ReviewState::Commented && review.author == request.author;
        std::ptr::eq(*review, request) || (remark && commit_read(review) == commit_read(request))
    };
    let reviews = submitted(pr).map(|(review, _)| review).filter(belongs);
    let mut findings: Vec<Finding> = reviews.flat_map(threads).map(Finding::inline).collect();
    if findings.is_empty() || !request.body.trim().is_empty() {
        findings.insert(0, Finding::general(&request.body));
    }
    findings
}
