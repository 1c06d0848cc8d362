// Keeps the navigation standing when a screen cannot be drawn, as with a schema that the form generator cannot read.
import { Component, type ReactNode } from 'react';
import { Empty } from './layout.js';

export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error): { error: Error } => ({ error });

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Empty title="This screen cannot be shown">
        If it is a provider’s form, ask an administrator to run <code>poolkeeper lint</code> on the provider. The cause:{' '}
        {error.message}
      </Empty>
    );
  }
}
