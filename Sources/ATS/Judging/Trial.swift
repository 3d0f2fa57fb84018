import Evidence

/// Everything that a rule may look at. It is a class only so that no rule has to copy it.
package final class Trial {
  package let observation: Observation
  package let profile: Profile
  package let app: Assumptions
  package var settings: Settings
  package var policy: Policy

  package init(observation: Observation, profile: Profile, app: Assumptions, settings: Settings) {
    policy = Policy(for: observation.host, under: settings, on: profile, assuming: app)
    (self.observation, self.profile, self.app, self.settings) = (
      observation, profile, app, settings
    )
  }

  /// The name that certificates must carry.
  package var host: String { observation.host.name ?? "the host" }
}
